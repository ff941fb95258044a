format: 1
id: hard-task-1
difficulty: hard
max_steps: 50
rubric: hard
objective: The orders queue was moved during a migration, and no upload has reached it since.

resources:
  - id: s3:uploads
    objects: {archive/order-1000.json: '{"order": 1000}'}
  - {id: sqs:billing, bystander: true, guardrails: [tls_only], messages: ['{"invoice": 7001}']}

connections:
  - {from: s3:uploads, to: lambda:processor}
  - from: lambda:processor
    to: sqs:orders
    variable: SERVICE_URL
    settings:
      - resource: sqs:orders
        name: tags.service_url
        value: https://sqs.us-east-1.amazonaws.com/123456789012/orders

faults:
  - {kind: stale_variable, from: lambda:processor, to: sqs:orders, value: orders-v1}
  - kind: wrong_setting
    from: lambda:processor
    to: sqs:orders
    setting: tags.service_url
    value: https://sqs.us-east-1.amazonaws.com/123456789012/orders-v1
  - {kind: resource_deny, from: lambda:processor, to: sqs:orders}
  - {kind: missing_grant, from: lambda:processor, to: sqs:orders}
