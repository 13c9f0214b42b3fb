-- Changes to security groups and their rules
-- format: cloudtrail
SELECT eventtime, useridentity_arn AS who, eventname, awsregion,
  coalesce(json_extract_scalar(requestparameters, '$.groupId'), json_extract_scalar(responseelements, '$.groupId'),
    json_extract_scalar(requestparameters, '$.ModifySecurityGroupRulesRequest.GroupId'),
    json_extract_scalar(requestparameters, '$.groupName')) AS security_group
FROM {{dataset}}
WHERE eventsource = 'ec2.amazonaws.com' AND errorcode IS NULL
  AND eventname IN ('AuthorizeSecurityGroupIngress', 'AuthorizeSecurityGroupEgress', 'RevokeSecurityGroupIngress',
    'RevokeSecurityGroupEgress', 'ModifySecurityGroupRules', 'CreateSecurityGroup', 'DeleteSecurityGroup')
ORDER BY 1, 2, 3, 4, 5
