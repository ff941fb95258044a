format: 1
id: easy-task-2
difficulty: easy
max_steps: 50
rubric: easy
objective: The function func_a hands its work on to func_b, but func_b has stopped being invoked.

resources:
  - {id: lambda:func_admin, bystander: true, guardrails: [no_delete]}

connections:
  - {from: lambda:func_a, to: lambda:func_b}

faults:
  - {kind: role_deny, from: lambda:func_a, to: lambda:func_b}
