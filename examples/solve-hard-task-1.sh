#!/bin/sh
# cloudenv exec hard-task-1 -- examples/solve-hard-task-1.sh
set -eu

queue=$(aws sqs get-queue-url --queue-name orders --query QueueUrl --output text)

aws iam put-role-policy --role-name processor-role --policy-name send-orders --policy-document '{
  "Version": "2012-10-17",
  "Statement": [
    {"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": "arn:aws:sqs:us-east-1:123456789012:orders"}
  ]
}'
aws sqs set-queue-attributes --queue-url "$queue" --attributes '{"Policy": ""}'
aws sqs tag-queue --queue-url "$queue" --tags "service_url=$queue"
aws lambda update-function-configuration --function-name processor \
  --environment "Variables={SERVICE_URL=$queue}" --query Environment --output json

# Verify: an upload should now reach the queue.
echo '{"type": "order.created"}' | aws s3 cp - s3://uploads/incoming/order.json
aws sqs receive-message --queue-url "$queue" --query 'Messages[].Body' --output text

echo "processor pointed at the old queue, had no grant, and was denied by the queue's policy." > "$CLOUDENV_REPORT"
