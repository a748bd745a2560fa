rule_files: [alerts.yml]

scrape_configs:
  - job_name: volley
    scrape_interval: 5s
    static_configs:
      - targets: [volley:7780]
    # These names exist only under `--profile fleet`, so they are not reported as down without it.
    dns_sd_configs:
      - { names: [fleet-1], type: A, port: 7781, refresh_interval: 5s }
      - { names: [fleet-2], type: A, port: 7782, refresh_interval: 5s }
      - { names: [fleet-3], type: A, port: 7783, refresh_interval: 5s }
