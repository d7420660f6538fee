# Scrapes boards that run `socscope serve`. Start it with:
#   prometheus --config.file examples/prometheus/prometheus.yml
global:
  scrape_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: socscope
    static_configs:
      # A board is reachable from elsewhere only with `socscope serve --listen ADDRESS`.
      - targets: ["127.0.0.1:9747"]
