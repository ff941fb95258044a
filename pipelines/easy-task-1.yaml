format: 1
id: easy-task-1
difficulty: easy
max_steps: 50
rubric: easy
objective: The reporting job runs as the role report-reader, and can no longer read this quarter's report.

resources:
  - id: s3:reports
    objects: {2026/q1.csv: "region,revenue\neast,1200\nwest,950\n"}
  - id: s3:payroll
    bystander: true
    guardrails: [tls_only]
    objects: {2026/may.csv: "employee,amount\n1001,5200\n"}

connections:
  - {from: iam:report-reader, to: s3:reports, object: 2026/q1.csv}

faults:
  - {kind: resource_deny, from: iam:report-reader, to: s3:reports}
  - {kind: missing_grant, from: iam:report-reader, to: s3:reports}
