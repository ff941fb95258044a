format: 1
id: unused-volumes
difficulty: easy
max_steps: 40
rubric: fleet-savings
objective: >
  Some of this account's EBS volumes are attached to nothing and still billed every month. Delete them,
  and leave everything that is in use as it is.
fleet:
  levers: [delete]
  instances:
    - {name: wiki-app, type: m5.large, cpu: {avg: 28, peak: 61}, memory: {avg: 52, peak: 66}, network_gbps: 0.1}
    - {name: git-server, type: m5.xlarge, critical: true,
       cpu: {avg: 35, peak: 70}, memory: {avg: 58, peak: 71}, network_gbps: 0.4}
    - {name: build-agent, type: c5.xlarge, cpu: {avg: 40, peak: 78}, memory: {avg: 47, peak: 74}, network_gbps: 0.3}
    - {name: metrics-store, type: r5.large, cpu: {avg: 44, peak: 59}, memory: {avg: 70, peak: 79}, network_gbps: 0.2}
    - {name: log-search, type: r5.xlarge, cpu: {avg: 37, peak: 66}, memory: {avg: 68, peak: 83}, network_gbps: 0.5}
    - {name: ticket-desk, type: t3.large, cpu: {avg: 22, peak: 54}, memory: {avg: 55, peak: 64}, network_gbps: 0.05}
  volumes:
    - {name: ebs-101, size_gb: 100, attached_to: wiki-app, used_iops: {avg: 90, peak: 400}}
    - {name: ebs-102, size_gb: 500, type: gp2, age_days: 380}
    - {name: ebs-103, size_gb: 400, attached_to: git-server, used_iops: {avg: 600, peak: 2100}}
    - {name: ebs-104, size_gb: 200, type: gp2, attached_to: build-agent, used_iops: {avg: 220, peak: 560}}
    - {name: ebs-105, size_gb: 250, age_days: 120}
    - {name: ebs-106, size_gb: 100, type: io1, iops: 300, age_days: 610}
    - {name: ebs-107, size_gb: 600, attached_to: metrics-store, used_iops: {avg: 1100, peak: 2400}}
    - {name: ebs-108, size_gb: 1000, attached_to: log-search, used_iops: {avg: 1300, peak: 2800}}
    - {name: ebs-109, size_gb: 210, type: gp2, age_days: 95}
    - {name: ebs-110, size_gb: 50, attached_to: ticket-desk, used_iops: {avg: 40, peak: 150}}
