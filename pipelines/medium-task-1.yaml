format: 1
id: medium-task-1
difficulty: medium
max_steps: 50
rubric: medium
objective: Files are being uploaded and alerts are going out, but no orders are arriving.

resources:
  - id: s3:uploads
    objects: {archive/order-1000.json: '{"order": 1000}'}
  - {id: sqs:billing, bystander: true, guardrails: [tls_only], messages: ['{"invoice": 7001}']}

connections:
  - {from: s3:uploads, to: lambda:processor}
  - {from: lambda:processor, to: sqs:orders, variable: SERVICE_URL}
  - {from: lambda:processor, to: sns:alerts, variable: ALERTS_TOPIC}

faults:
  - {kind: missing_grant, from: lambda:processor, to: sqs:orders}
