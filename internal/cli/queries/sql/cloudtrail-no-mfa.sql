-- Console logins of IAM users and root without MFA
-- format: cloudtrail
-- A federated login is left out, since its MFA is the identity provider's, which CloudTrail does not see.
SELECT eventtime, useridentity_arn, sourceipaddress
FROM {{dataset}}
WHERE eventname = 'ConsoleLogin' AND useridentity_type IN ('IAMUser', 'Root')
  AND json_extract_scalar(responseelements, '$.ConsoleLogin') = 'Success'
  AND coalesce(json_extract_scalar(additionaleventdata, '$.MFAUsed'), 'No') <> 'Yes'
ORDER BY 1, 2, 3
