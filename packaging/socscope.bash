# shellcheck shell=bash
# Completion for bash. It asks the program's --help, so it fits every version.

_socscope() {
	local program=${1/#\~/$HOME} word=$2 previous=$3 words i

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $previous == help ]]; then
		words="$("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p') help --help --version"
	else
		for ((i = 2; i < COMP_CWORD; i++)); do
			if [[ ${COMP_WORDS[i]} == -- ]]; then
				((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
				return 0
			fi
		done
		case $previous,$word in
		-f,* | --format,* | --align,* | --sort,* | --source,*)
			# The answer to a wrong value lists the right ones.
			words=$("$program" "${COMP_WORDS[1]}" "$previous" '?' --help 2>&1 |
				sed -n 's/.* is not one of //p' | tr ',|' '  ')
			;;
		*,-*)
			words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
				sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p')
			;;
		*) return 0 ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _socscope socscope
