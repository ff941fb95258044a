format: 1
id: waste-cleanup
aliases: [task1]
difficulty: easy
max_steps: 40
rubric: fleet-explained
objective: >
  This account has grown without anyone tidying up. Remove the resources that are idle, and spare those
  that are critical or in use. Give a reason for each removal.
fleet:
  levers: [delete, terminate]
  instances:
    - {name: storefront-web, type: m5.xlarge, critical: true, depends_on: [orders-api],
       cpu: {avg: 41, peak: 72}, memory: {avg: 55, peak: 68}, network_gbps: 0.6}
    - {name: campaign-site, type: m5.xlarge, age_days: 412,
       cpu: {avg: 0.8, peak: 2.1, pattern: steady}, memory: {avg: 6, peak: 7}}
    - {name: orders-api, type: c5.xlarge, critical: true, depends_on: [orders-db],
       cpu: {avg: 47, peak: 76}, memory: {avg: 48, peak: 61}, network_gbps: 0.4}
    - {name: orders-standby, type: c5.large, critical: true, tags: {Purpose: takes over if orders-api fails},
       cpu: {avg: 1.1, peak: 2.6, pattern: steady}, memory: {avg: 14, peak: 15}}
    - {name: search-indexer, type: r5.large,
       cpu: {avg: 33, peak: 64}, memory: {avg: 62, peak: 77}, network_gbps: 0.2}
    - {name: mail-sender, type: t3.medium,
       cpu: {avg: 19, peak: 48}, memory: {avg: 44, peak: 58}, network_gbps: 0.05}
  databases:
    - {name: orders-db, type: db.r5.large, storage_gb: 200, critical: true,
       cpu: {avg: 38, peak: 69}, memory: {avg: 71, peak: 80}, network_gbps: 0.3}
    - {name: survey-db, type: db.m5.large, engine: mysql, storage_gb: 100, age_days: 530,
       cpu: {avg: 1.4, peak: 3.2, pattern: steady}, memory: {avg: 8, peak: 9}}
  volumes:
    - {name: ebs-001, size_gb: 500, type: gp2, age_days: 310}
    - {name: ebs-002, size_gb: 200, attached_to: search-indexer,
       used_iops: {avg: 450, peak: 1400}, used_mbps: {avg: 22, peak: 80}}
  addresses:
    - {name: storefront-ip, attached_to: storefront-web}
    - {name: webinar-ip, age_days: 260}
