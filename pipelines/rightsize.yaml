format: 1
id: rightsize
difficulty: medium
max_steps: 48
rubric: fleet-savings
objective: >
  Some of these instances are far bigger than their load. Resize each of those to the cheapest approved
  type that keeps it within its SLA, and leave the rest alone.
fleet:
  levers: [resize]
  families: [m5, c5, r5]
  instances:
    - {name: web-frontend, type: m5.2xlarge, cpu: {avg: 14, peak: 33}, memory: {avg: 29, peak: 38}, network_gbps: 0.6}
    - {name: payments-api, type: c5.xlarge, critical: true,
       cpu: {avg: 46, peak: 73}, memory: {avg: 54, peak: 67}, network_gbps: 0.5}
    - {name: catalog-api, type: m5.xlarge, cpu: {avg: 12, peak: 29}, memory: {avg: 31, peak: 40}, network_gbps: 0.3}
    - {name: thumbnail-worker, type: c5.2xlarge,
       cpu: {avg: 7, peak: 18}, memory: {avg: 13, peak: 20}, network_gbps: 0.2}
    - {name: search-node, type: r5.xlarge, cpu: {avg: 21, peak: 36}, memory: {avg: 74, peak: 86}, network_gbps: 0.4}
    - {name: recommendations, type: r5.xlarge, cpu: {avg: 11, peak: 26}, memory: {avg: 33, peak: 41}, network_gbps: 0.1}
    - {name: queue-broker, type: m5.xlarge, critical: true,
       cpu: {avg: 49, peak: 68}, memory: {avg: 60, peak: 72}, network_gbps: 0.8}
    - {name: email-worker, type: m5.xlarge, cpu: {avg: 9, peak: 24}, memory: {avg: 22, peak: 34}, network_gbps: 0.05}
  volumes:
    - {name: search-index, size_gb: 500, attached_to: search-node, used_iops: {avg: 900, peak: 2500}}
    - {name: broker-log, size_gb: 200, attached_to: queue-broker, used_iops: {avg: 1200, peak: 2700}}
    - {name: model-files, size_gb: 100, attached_to: recommendations, used_iops: {avg: 60, peak: 350}}
    - {name: catalog-data, size_gb: 150, attached_to: catalog-api, used_iops: {avg: 200, peak: 800}}
