-- matches: sourceipaddress
SELECT CAST(eventtime AS timestamp) AS "time", eventname AS action,
  eventsource AS target,
  coalesce(errorcode, json_extract_scalar(responseelements, '$.ConsoleLogin'), 'Success') AS outcome, coalesce(useridentity_arn, useridentity_username, useridentity_principalid) AS actor
FROM {{dataset}}
WHERE sourceipaddress = {{ip}}
