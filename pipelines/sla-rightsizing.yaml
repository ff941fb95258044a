format: 1
id: sla-rightsizing
aliases: [task2]
difficulty: medium
max_steps: 48
rubric: fleet-explained
objective: >
  Five services were sized by guesswork. Move each to the cheapest approved type that keeps it within its
  own sla_max_cpu and its memory. Give a reason for each resize.
fleet:
  levers: [resize]
  families: [m5, c5, r5]
  instances:
    - {name: checkout-api, type: m5.4xlarge, sla_max_cpu: 60, critical: true,
       cpu: {avg: 9, peak: 18}, memory: {avg: 24, peak: 31}, network_gbps: 0.7}
    - {name: image-resizer, type: c5.4xlarge, sla_max_cpu: 85,
       cpu: {avg: 8, peak: 21}, memory: {avg: 12, peak: 18}, network_gbps: 0.9}
    - {name: session-store, type: r5.4xlarge, sla_max_cpu: 70,
       cpu: {avg: 4, peak: 8}, memory: {avg: 19, peak: 22, pattern: steady}, network_gbps: 0.3}
    - {name: report-builder, type: m5.2xlarge, sla_max_cpu: 75,
       cpu: {avg: 12, peak: 34}, memory: {avg: 28, peak: 42}, network_gbps: 0.1}
    - {name: pricing-engine, type: c5.4xlarge, sla_max_cpu: 50,
       cpu: {avg: 7, peak: 14}, memory: {avg: 15, peak: 20}, network_gbps: 0.2}
