rule_files: [alerts.yml]

scrape_configs:
  - job_name: volley
    scrape_interval: 5s
    static_configs:
      - targets: [volley:7780]
