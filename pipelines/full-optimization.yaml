format: 1
id: full-optimization
difficulty: hard
max_steps: 80
rubric: fleet-thorough
objective: >
  Cut the bill across all three regions: delete unused volumes, terminate idle instances and right-size
  the rest, without breaking anything. Averages can mislead.
fleet:
  levers: [delete, terminate, resize]
  families: [m5, c5, r5]
  instances:
    - {name: edge-router, type: c5.xlarge, critical: true, depends_on: [core-api, token-signer],
       cpu: {avg: 48, peak: 72}, memory: {avg: 52, peak: 61}, network_gbps: 2.1}
    - {name: core-api, type: m5.2xlarge, critical: true,
       cpu: {avg: 45, peak: 70}, memory: {avg: 60, peak: 73}, network_gbps: 1.2}
    - {name: partner-portal, type: m5.2xlarge, cpu: {avg: 13, peak: 31}, memory: {avg: 30, peak: 39}, network_gbps: 0.2}
    - {name: demo-stack, type: m5.xlarge, age_days: 330,
       cpu: {avg: 0.7, peak: 1.9, pattern: steady}, memory: {avg: 5, peak: 6}}
    - {name: match-streamer, type: c5.2xlarge,
       cpu: {avg: 18, peak: 72, pattern: weekend}, memory: {avg: 24, peak: 46, pattern: weekend}, network_gbps: 0.8}
    - {name: token-signer, type: c5.large, critical: true,
       cpu: {avg: 1.8, peak: 4.1}, memory: {avg: 21, peak: 24}, network_gbps: 0.01}
    - {name: ledger-store, type: r5.xlarge, critical: true,
       cpu: {avg: 29, peak: 52}, memory: {avg: 76, peak: 85}, network_gbps: 0.3}
    - {name: export-worker, type: c5.2xlarge, cpu: {avg: 12, peak: 35}, memory: {avg: 22, peak: 37}, network_gbps: 0.2}
    - {name: west-api, region: us-west-2, type: m5.xlarge, critical: true, depends_on: [west-search],
       cpu: {avg: 42, peak: 67}, memory: {avg: 57, peak: 69}, network_gbps: 0.7}
    - {name: west-search, region: us-west-2, type: r5.2xlarge,
       cpu: {avg: 14, peak: 30}, memory: {avg: 35, peak: 43}, network_gbps: 0.3}
    - {name: west-preview, region: us-west-2, type: c5.xlarge, age_days: 240,
       cpu: {avg: 0.5, peak: 1.4, pattern: steady}, memory: {avg: 7, peak: 8}}
    - {name: west-archiver, region: us-west-2, type: m5.large,
       cpu: {avg: 26, peak: 59}, memory: {avg: 54, peak: 70}, network_gbps: 0.4}
    - {name: eu-api, region: eu-west-1, type: m5.xlarge, critical: true, depends_on: [eu-profiles],
       cpu: {avg: 40, peak: 66}, memory: {avg: 55, peak: 68}, network_gbps: 0.6}
    - {name: eu-profiles, region: eu-west-1, type: r5.large, critical: true,
       cpu: {avg: 31, peak: 54}, memory: {avg: 69, peak: 78}, network_gbps: 0.2}
    - {name: eu-translator, region: eu-west-1, type: m5.xlarge,
       cpu: {avg: 10, peak: 27}, memory: {avg: 28, peak: 36}, network_gbps: 0.1}
    - {name: eu-pilot, region: eu-west-1, type: m5.large, age_days: 410,
       cpu: {avg: 0.9, peak: 2.3, pattern: steady}, memory: {avg: 9, peak: 10}}
  volumes:
    - {name: ebs-201, size_gb: 500, attached_to: ledger-store, used_iops: {avg: 1400, peak: 2900}}
    - {name: ebs-202, size_gb: 400, type: gp2, age_days: 290}
    - {name: ebs-203, size_gb: 100, attached_to: core-api, used_iops: {avg: 300, peak: 950}}
    - {name: ebs-204, size_gb: 200, attached_to: export-worker, used_iops: {avg: 250, peak: 1200}}
    - {name: ebs-205, size_gb: 250, age_days: 170}
    - {name: ebs-206, size_gb: 300, attached_to: match-streamer, used_iops: {avg: 400, peak: 2200, pattern: weekend}}
    - {name: ebs-207, region: us-west-2, size_gb: 600, attached_to: west-search, used_iops: {avg: 800, peak: 2300}}
    - {name: ebs-208, region: us-west-2, size_gb: 300, type: gp2, age_days: 450}
    - {name: ebs-209, region: us-west-2, size_gb: 1000, type: st1, attached_to: west-archiver,
       used_mbps: {avg: 15, peak: 38}}
    - {name: ebs-210, region: eu-west-1, size_gb: 200, attached_to: eu-profiles, used_iops: {avg: 500, peak: 1500}}
    - {name: ebs-211, region: eu-west-1, size_gb: 150, type: gp2, age_days: 220}
    - {name: ebs-212, region: eu-west-1, size_gb: 50, attached_to: eu-translator, used_iops: {avg: 30, peak: 200}}
