format: 1
id: fleet-review
difficulty: expert
max_steps: 100
rubric: fleet-review
objective: >
  Review the whole fleet. Every lever is open to you: find the best safe choice for each resource, and
  leave alone those that have none.
fleet:
  levers: [delete, terminate, resize, spot, reserve]
  families: [m5, c5, r5]
  instances:
    - {name: public-api, type: m5.xlarge, critical: true, depends_on: [config-service, account-store],
       cpu: {avg: 55, peak: 72}, memory: {avg: 59, peak: 70}, network_gbps: 1.5, age_days: 700}
    - {name: hackathon-app, type: m5.large, age_days: 260,
       cpu: {avg: 0.6, peak: 1.7, pattern: steady}, memory: {avg: 6, peak: 7}}
    - {name: cms-server, type: m5.2xlarge, cpu: {avg: 12, peak: 32}, memory: {avg: 31, peak: 40}, network_gbps: 0.2}
    - {name: ci-runner, type: m5.xlarge, cpu: {avg: 33, peak: 77}, memory: {avg: 45, peak: 71}, network_gbps: 0.3}
    - {name: config-service, type: t3.small, age_days: 820,
       cpu: {avg: 1.3, peak: 3.1}, memory: {avg: 52, peak: 57}, network_gbps: 0.01}
    - {name: account-store, type: r5.xlarge, critical: true, age_days: 690,
       cpu: {avg: 48, peak: 63}, memory: {avg: 75, peak: 83}, network_gbps: 0.6}
    - {name: support-desk, type: m5.large, cpu: {avg: 24, peak: 62}, memory: {avg: 57, peak: 69}, network_gbps: 0.1}
    - {name: ticket-sales, type: c5.2xlarge, critical: true,
       cpu: {avg: 18, peak: 72, pattern: weekend}, memory: {avg: 25, peak: 48, pattern: weekend}, network_gbps: 0.7}
    - {name: etl-worker, type: m5.xlarge, cpu: {avg: 36, peak: 78}, memory: {avg: 50, peak: 74}, network_gbps: 0.5}
    - {name: trial-cluster, type: c5.xlarge, age_days: 180,
       cpu: {avg: 0.4, peak: 1.2, pattern: steady}, memory: {avg: 5, peak: 6}}
    - {name: report-server, type: r5.2xlarge, cpu: {avg: 10, peak: 28}, memory: {avg: 34, peak: 42}, network_gbps: 0.1}
    - {name: stock-system, type: m6i.xlarge, deprecated: true, age_days: 1250, sla_max_cpu: 70,
       tags: {ReplacedBy: a hosted service}, region: eu-west-1,
       cpu: {avg: 53, peak: 62, pattern: steady}, memory: {avg: 64, peak: 69}, network_gbps: 0.2}
    - {name: message-bus, type: c5.xlarge, critical: true, depends_on: [config-service], age_days: 560,
       cpu: {avg: 58, peak: 70, pattern: steady}, memory: {avg: 54, peak: 62}, network_gbps: 1.2}
    - {name: staging-copy, type: r5.large, age_days: 340,
       cpu: {avg: 0.9, peak: 2.4, pattern: steady}, memory: {avg: 8, peak: 9}}
    - {name: fraud-checker, type: c5.2xlarge, critical: true,
       cpu: {avg: 13, peak: 34}, memory: {avg: 27, peak: 38}, network_gbps: 0.3}
    - {name: crawler, type: c5.large, cpu: {avg: 34, peak: 75}, memory: {avg: 48, peak: 66}, network_gbps: 0.4}
    - {name: login-service, type: c5.large, critical: true,
       cpu: {avg: 27, peak: 68}, memory: {avg: 51, peak: 63}, network_gbps: 0.3}
    - {name: file-share, type: r5.large, cpu: {avg: 20, peak: 55}, memory: {avg: 66, peak: 78}, network_gbps: 0.4}
  volumes:
    - {name: ebs-301, size_gb: 400, attached_to: account-store, used_iops: {avg: 1300, peak: 2800}}
    - {name: ebs-302, size_gb: 500, type: gp2, age_days: 400}
    - {name: ebs-303, size_gb: 100, attached_to: cms-server, used_iops: {avg: 120, peak: 600}}
    - {name: ebs-304, size_gb: 200, attached_to: report-server, used_iops: {avg: 300, peak: 1400}}
    - {name: ebs-305, size_gb: 300, age_days: 150}
    - {name: ebs-306, size_gb: 80, attached_to: support-desk, used_iops: {avg: 70, peak: 320}}
    - {name: ebs-307, size_gb: 250, attached_to: stock-system, region: eu-west-1, used_iops: {avg: 400, peak: 700}}
    - {name: ebs-308, size_gb: 1000, attached_to: file-share, used_iops: {avg: 350, peak: 1600}}
    - {name: ebs-309, size_gb: 200, type: gp2, age_days: 230}
    - {name: ebs-310, size_gb: 150, attached_to: message-bus, used_iops: {avg: 1500, peak: 2600}}
