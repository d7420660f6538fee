foreach name : ['dropped_frames', 'measure_work', 'print_events', 'watch_counters']
	executable(name, name + '.c', dependencies: libsocscope)
endforeach
