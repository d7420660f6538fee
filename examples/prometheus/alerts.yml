# Starting points: set the limits from your board's data sheet and your pipeline's budget.
groups:
  - name: socscope
    rules:
      - alert: BoardSilent
        expr: up{job="socscope"} == 0
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: FramesDropped
        expr: increase(socscope_frames_dropped_total[5m]) > 0
        annotations:
          summary: "{{ $labels.stream }} on {{ $labels.instance }} is dropping frames"

      - alert: StreamStalled
        expr: socscope_stream_stalled > 0
        annotations:
          summary: "{{ $labels.stream }} on {{ $labels.instance }} has stopped delivering frames"

      - alert: EngineSaturated
        expr: rate(socscope_busy_seconds_total{core=""}[5m]) > 0.9
        for: 10m
        annotations:
          summary: "{{ $labels.engine }} on {{ $labels.instance }} is over 90% busy"

      - alert: BoardHot
        expr: socscope_temperature_celsius > 85
        for: 2m
        annotations:
          summary: "{{ $labels.engine }} on {{ $labels.instance }} is at {{ $value }} C"

      - alert: Throttled
        expr: socscope_throttle > 0
        for: 5m
        annotations:
          summary: "{{ $labels.engine }} on {{ $labels.instance }} is being held back"

      # An unknown figure is absent, so the rules above cannot fire on it.
      - alert: FiguresWentMissing
        expr: socscope_unknown_figures > min_over_time(socscope_unknown_figures[1d])
        for: 15m
        annotations:
          summary: "{{ $labels.instance }} has lost figures: run socscope doctor on it"

      - alert: MeasurementsLost
        expr: rate(socscope_lost_records_total[5m]) > 0
        for: 15m
        annotations:
          summary: "socscope on {{ $labels.instance }} keeps losing {{ $labels.source }} data"
