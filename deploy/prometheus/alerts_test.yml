# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: two replicas in trouble fire each alert once
    interval: 1m
    input_series:
      - {series: 'mergebot_build_info{job="m",instance="a"}', values: 1x90}
      - {series: 'mergebot_oldest_hop_age_seconds{job="m",instance="a",status="conflict"}', values: 86400+60x90}
      - {series: 'mergebot_oldest_hop_age_seconds{job="m",instance="b",status="conflict"}', values: 86400+60x90}
      - {series: 'mergebot_jobs{job="m",instance="a",state="queued"}', values: 0+10x90}
      - {series: 'mergebot_jobs{job="m",instance="b",state="queued"}', values: 0+10x90}
      - {series: 'mergebot_oldest_due_job_age_seconds{job="m",instance="a"}', values: 7000+60x90}
      - {series: 'mergebot_oldest_due_job_age_seconds{job="m",instance="b"}', values: 7000+60x90}
      - {series: 'mergebot_jobs{job="m",instance="a",state="parked"}', values: 3x90}
      - {series: 'mergebot_jobs{job="m",instance="b",state="parked"}', values: 3x90}
      - {series: 'mergebot_paused_installations{job="m",instance="a"}', values: 1x90}
      - {series: 'mergebot_paused_installations{job="m",instance="b"}', values: 1x90}
      - {series: 'mergebot_repositories{job="m",instance="a",state="broken"}', values: 1x90}
      - {series: 'mergebot_repositories{job="m",instance="b",state="broken"}', values: 1x90}
      - {series: 'mergebot_deliveries_total{job="m",instance="a",outcome="unstored"}', values: 0+1x90}
      - {series: 'mergebot_deliveries_total{job="m",instance="b",outcome="unstored"}', values: 0+1x90}
      - {series: 'mergebot_store_readable{job="m",instance="a"}', values: 1x90}
      - {series: 'mergebot_store_readable{job="m",instance="b"}', values: 0x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="MergebotChainStuck"}', value: 1}
          - {labels: '{alertname="MergebotQueueGrowing"}', value: 1}
          - {labels: '{alertname="MergebotQueueSlow"}', value: 1}
          - {labels: '{alertname="MergebotJobsParked"}', value: 1}
          - {labels: '{alertname="MergebotRateLimited"}', value: 1}
          - {labels: '{alertname="MergebotConfigurationBroken"}', value: 1}
          - {labels: '{alertname="MergebotDeliveriesLost"}', value: 1}
          - {labels: '{alertname="MergebotStoreUnreadable"}', value: 1}
    alert_rule_test:
      - alertname: MergebotJobsParked
        eval_time: 80m
        exp_alerts:
          - exp_labels: {job: m, severity: warning}
            exp_annotations: {summary: "Parked jobs: 3. `mergebot jobs` has their errors."}

  - name: an old backlog, and a large reconcile that drains, fire nothing
    interval: 1m
    input_series:
      - {series: 'mergebot_build_info{job="m"}', values: 1x90}
      - {series: 'mergebot_oldest_hop_age_seconds{job="m",status="backlog"}', values: 900000+60x90}
      - {series: 'mergebot_jobs{job="m",state="queued"}', values: 0x19 10000-140x70}
      - {series: 'mergebot_oldest_due_job_age_seconds{job="m"}', values: 0x19 0+60x70}
      - {series: 'mergebot_jobs{job="m",state="parked"}', values: 0x90}
      - {series: 'mergebot_deliveries_total{job="m",outcome="unstored"}', values: 4x90}
      - {series: 'mergebot_store_readable{job="m"}', values: 1x90}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[90m])
        eval_time: 90m
        exp_samples: []

  - name: a server that has gone is missed
    interval: 1m
    input_series:
      - {series: 'mergebot_build_info{job="m"}', values: 1x5 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="MergebotDown"}', value: 1}
