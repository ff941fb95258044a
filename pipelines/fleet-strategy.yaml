format: 1
id: fleet-strategy
aliases: [task3]
difficulty: hard
max_steps: 80
rubric: fleet-explained
objective: >
  Cut the bill for these instances, databases and caches: remove the waste, reserve the busy instances and
  right-size the rest. Give a reason for each change.
fleet:
  levers: [delete, terminate, resize, reserve]
  families: [m5, c5, r5]
  cooldowns: true
  instances:
    - {name: gateway, type: c5.2xlarge, critical: true, depends_on: [booking-api], age_days: 640,
       cpu: {avg: 58, peak: 74}, memory: {avg: 52, peak: 63}, network_gbps: 1.8}
    - {name: admin-portal, type: m5.2xlarge,
       cpu: {avg: 6, peak: 17}, memory: {avg: 16, peak: 21}, network_gbps: 0.05}
    - {name: booking-api, type: m5.2xlarge, critical: true, depends_on: [booking-db, booking-cache],
       cpu: {avg: 55, peak: 71}, memory: {avg: 61, peak: 72}, network_gbps: 1.1, age_days: 580}
    - {name: load-test-runner, type: c5.2xlarge, age_days: 150,
       cpu: {avg: 0.6, peak: 1.8, pattern: steady}, memory: {avg: 4, peak: 5}}
    - {name: availability-feed, type: r5.2xlarge, age_days: 420,
       cpu: {avg: 24, peak: 31, pattern: steady}, memory: {avg: 36, peak: 41}, network_gbps: 0.4}
    - {name: pdf-renderer, type: c5.4xlarge, sla_max_cpu: 70,
       cpu: {avg: 11, peak: 32}, memory: {avg: 18, peak: 29}, network_gbps: 0.1}
    - {name: licence-server, type: t3.small, critical: true,
       cpu: {avg: 1.2, peak: 3.4}, memory: {avg: 51, peak: 56}}
  databases:
    - {name: booking-db, type: db.r5.xlarge, storage_gb: 400, critical: true,
       cpu: {avg: 44, peak: 68}, memory: {avg: 74, peak: 82}, network_gbps: 0.6}
    - {name: analytics-db, type: db.m5.2xlarge, engine: mysql, storage_gb: 250,
       cpu: {avg: 9, peak: 27}, memory: {avg: 30, peak: 38}, network_gbps: 0.1}
    - {name: migration-db, type: db.m5.large, storage_gb: 100, age_days: 340,
       cpu: {avg: 1.3, peak: 2.9, pattern: steady}, memory: {avg: 7, peak: 8}}
  caches:
    - {name: booking-cache, type: cache.r5.2xlarge,
       cpu: {avg: 5, peak: 12}, memory: {avg: 17, peak: 21}, network_gbps: 0.5}
    - {name: promo-cache, type: cache.m5.large, age_days: 275,
       cpu: {avg: 0.9, peak: 1.7, pattern: steady}, memory: {avg: 1, peak: 1}}
  volumes:
    - {name: feed-data, size_gb: 300, attached_to: availability-feed,
       used_iops: {avg: 700, peak: 1900}, used_mbps: {avg: 30, peak: 85}}
    - {name: import-scratch, size_gb: 750, type: gp2, age_days: 190}
