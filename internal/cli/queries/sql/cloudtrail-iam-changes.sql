-- Changes to IAM's users, roles, groups, policies and keys
-- format: cloudtrail
-- Older events do not say whether they only read, so their names decide.
SELECT eventtime, useridentity_arn AS who, eventname,
  coalesce(json_extract_scalar(requestparameters, '$.userName'), json_extract_scalar(requestparameters, '$.roleName'),
    json_extract_scalar(requestparameters, '$.groupName')) AS subject,
  coalesce(json_extract_scalar(requestparameters, '$.policyArn'), json_extract_scalar(requestparameters, '$.policyName')) AS policy,
  sourceipaddress
FROM {{dataset}}
WHERE eventsource = 'iam.amazonaws.com' AND errorcode IS NULL
  AND NOT coalesce(readonly,
    eventname LIKE 'Get%' OR eventname LIKE 'List%' OR eventname LIKE 'Generate%' OR eventname LIKE 'Simulate%')
ORDER BY 1, 2, 3, 4, 5, 6
