-- Console logins that failed, by user and address
-- format: cloudtrail
SELECT coalesce(useridentity_username, useridentity_arn) AS who, sourceipaddress, count(*) AS failures, max(eventtime) AS last_seen
FROM {{dataset}}
WHERE eventname = 'ConsoleLogin' AND json_extract_scalar(responseelements, '$.ConsoleLogin') = 'Failure'
GROUP BY 1, 2
ORDER BY failures DESC, 1, 2
