format: 1
id: reserved-planning
difficulty: expert
max_steps: 72
rubric: fleet-precise
objective: >
  Buy one-year reservations for the instances that will be worth paying for all year, and for no others.
fleet:
  levers: [reserve]
  instances:
    - {name: api-gateway, type: m5.xlarge, critical: true, age_days: 720,
       cpu: {avg: 56, peak: 71}, memory: {avg: 58, peak: 67}, network_gbps: 1.4}
    - {name: billing-engine, type: m6i.2xlarge, deprecated: true, age_days: 1100,
       tags: {ReplacedBy: billing-service},
       cpu: {avg: 54, peak: 63, pattern: steady}, memory: {avg: 62, peak: 66}, network_gbps: 0.3}
    - {name: order-service, type: m5.2xlarge, critical: true, age_days: 540,
       cpu: {avg: 51, peak: 69}, memory: {avg: 63, peak: 72}, network_gbps: 0.9}
    - {name: build-server, type: c6i.4xlarge, age_days: 460,
       cpu: {avg: 13, peak: 79, pattern: nightly}, memory: {avg: 15, peak: 74, pattern: nightly}, network_gbps: 0.2}
    - {name: product-search, type: r5.xlarge, age_days: 390,
       cpu: {avg: 47, peak: 62}, memory: {avg: 73, peak: 81}, network_gbps: 0.5}
    - {name: billing-service, type: m7i.2xlarge, age_days: 12,
       cpu: {avg: 49, peak: 60, pattern: steady}, memory: {avg: 55, peak: 61}, network_gbps: 0.3}
    - {name: event-router, type: c5.xlarge, age_days: 610,
       cpu: {avg: 60, peak: 72, pattern: steady}, memory: {avg: 46, peak: 53}, network_gbps: 1.1}
    - {name: design-sandbox, type: t3.large, age_days: 280,
       cpu: {avg: 1.2, peak: 2.2, pattern: steady}, memory: {avg: 11, peak: 13}}
    - {name: profile-service, type: m5.large, age_days: 450,
       cpu: {avg: 45, peak: 64}, memory: {avg: 59, peak: 68}, network_gbps: 0.3}
    - {name: campaign-mailer, type: t3.xlarge, age_days: 330,
       cpu: {avg: 14, peak: 68, pattern: weekend}, memory: {avg: 30, peak: 57, pattern: weekend}, network_gbps: 0.1}
    - {name: log-shipper, type: c5.large, age_days: 800,
       cpu: {avg: 52, peak: 61, pattern: steady}, memory: {avg: 43, peak: 50}, network_gbps: 0.7}
    - {name: finance-close, type: r6i.xlarge, age_days: 660,
       cpu: {avg: 8, peak: 75, pattern: month_end}, memory: {avg: 20, peak: 82, pattern: month_end}}
