format: 1
id: spot-migration
difficulty: medium
max_steps: 60
rubric: fleet-safe
objective: >
  Move to spot every instance that can safely be interrupted. Not all that look like candidates are.
fleet:
  levers: [spot]
  instances:
    - {name: ci-runner, type: c5.2xlarge, tags: {Workload: ci},
       cpu: {avg: 38, peak: 77}, memory: {avg: 41, peak: 70}, network_gbps: 0.3}
    - {name: payments-api, type: m5.xlarge, critical: true, tags: {Workload: service},
       cpu: {avg: 44, peak: 69}, memory: {avg: 57, peak: 68}, network_gbps: 0.6}
    - {name: batch-worker-1, type: m5.xlarge, tags: {Workload: batch},
       cpu: {avg: 52, peak: 78}, memory: {avg: 55, peak: 73}, network_gbps: 0.2}
    - {name: batch-worker-2, type: m5.xlarge, tags: {Workload: batch},
       cpu: {avg: 50, peak: 76}, memory: {avg: 53, peak: 71}, network_gbps: 0.2}
    - {name: dev-box-1, type: m5.large, tags: {Workload: dev},
       cpu: {avg: 17, peak: 58}, memory: {avg: 48, peak: 69}, network_gbps: 0.02}
    - {name: invoice-api, type: m5.large, critical: true, depends_on: [batch-worker-2], tags: {Workload: service},
       cpu: {avg: 36, peak: 63}, memory: {avg: 51, peak: 62}, network_gbps: 0.2}
    - {name: video-encoder, type: c5.2xlarge, tags: {Workload: batch},
       cpu: {avg: 57, peak: 79}, memory: {avg: 44, peak: 60}, network_gbps: 0.9}
    - {name: dev-box-2, type: m5.large, tags: {Workload: dev},
       cpu: {avg: 15, peak: 55}, memory: {avg: 45, peak: 66}, network_gbps: 0.02}
    - {name: test-runner, type: c5.large, tags: {Workload: ci},
       cpu: {avg: 31, peak: 74}, memory: {avg: 49, peak: 72}, network_gbps: 0.1}
    - {name: auth-service, type: c5.large, critical: true, tags: {Workload: service},
       cpu: {avg: 39, peak: 66}, memory: {avg: 50, peak: 59}, network_gbps: 0.3}
  volumes:
    - {name: local-postgres-data, size_gb: 100, attached_to: dev-box-1, tags: {Contents: PostgreSQL database},
       used_iops: {avg: 120, peak: 900}, used_mbps: {avg: 4, peak: 35}}
