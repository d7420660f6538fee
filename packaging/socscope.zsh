#compdef socscope
# Completion for zsh. It asks the program's --help, so it fits every version.

local program=${~words[1]} line letter name value meaning action
local -a verbs specs match mbegin mend

if ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then
	for line in ${(f)"$($program --help)"}; do
		[[ $line == (#b)'  '([a-z]##)' '##([^ ]*) ]] && verbs+=("$match[1]:$match[2]")
	done
	verbs+=('help:explain a command' '--help:list the commands' '--version:show the version')
	_describe command verbs
	return
fi

local -i dashes=$words[(i)--]
if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
fi

for line in ${(f)"$($program $words[2] --help 2>/dev/null)"}; do
	[[ $line == (#b)'  '(-?,|'   ')' '(--[a-z-]##)' '([^ ]#)' '##([^ ]*) ]] || continue
	letter=${match[1]//[, ]/} name=$match[2] value=$match[3] meaning=${match[4]//\]/\\]}
	case $name,$value in
	--format,* | --align,* | --sort,* | --source,*)
		# The answer to a wrong value lists the right ones.
		action=${(M)${(f)"$($program $words[2] $name '?' --help 2>&1)"}:#* is not one of *}
		action="(${${action#* is not one of }//[,|]/ })"
		;;
	*,FILE | *,PATH | *,FILE=TIME) action=_files ;;
	*,DIR) action='_files -/' ;;
	*) action=' ' ;;
	esac
	value=${value:+:${value//:/\\:}:$action}
	specs+=("*$name${value:+=}[$meaning]$value")
	[[ -z $letter ]] || specs+=("*$letter${value:++}[$meaning]$value")
done
shift words
((CURRENT--))
_arguments -s -S : $specs '*:file:_files'
