# Alert rules for mergebot. Every replica exports the same gauges of the store, so those are taken by `max`; each
# counts its own deliveries, so those are summed. Give each store a `job` of its own.
groups:
  - name: mergebot
    rules:
      - alert: MergebotChainStuck
        expr: max by (job, status) (mergebot_oldest_hop_age_seconds{status!="backlog"}) > 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A hop has been behind for over a day, as {{ $labels.status }}. The status page has its pull request.

      - alert: MergebotQueueGrowing
        expr: |
          max by (job) (mergebot_jobs{state="queued"}) > max by (job) (mergebot_jobs{state="queued"} offset 15m)
          and max by (job) (mergebot_oldest_due_job_age_seconds) > 600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Jobs come faster than they are done. Add workers, or reconcile less often.

      # Jobs join their like, so a queue that nobody serves stops growing.
      - alert: MergebotQueueSlow
        expr: max by (job) (mergebot_oldest_due_job_age_seconds) > 7200
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A job has been due for over two hours. See `mergebot jobs`.

      - alert: MergebotJobsParked
        expr: max by (job) (mergebot_jobs{state="parked"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Parked jobs: {{ $value }}. `mergebot jobs` has their errors."

      - alert: MergebotRateLimited
        expr: max by (job) (avg_over_time(mergebot_paused_installations[1h])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Rate limits have paused work for over half of the last hour.

      - alert: MergebotConfigurationBroken
        expr: max by (job) (mergebot_repositories{state="broken"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Repositories paused by a broken mergebot.yml: {{ $value }}. The status page names them."

      - alert: MergebotDeliveriesLost
        expr: sum by (job) (increase(mergebot_deliveries_total{outcome="unstored"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Deliveries got 503, since the store cannot be written. Check its disk, or the database.

      - alert: MergebotStoreUnreadable
        expr: min by (job) (mergebot_store_readable) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A server cannot read its store. See its log.

      - alert: MergebotDown
        expr: absent(mergebot_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server answers, so no other rule can fire.
