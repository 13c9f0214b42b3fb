-- What the root user did, logins included
-- format: cloudtrail
SELECT eventtime, recipientaccountid AS account, eventsource, eventname, sourceipaddress,
  coalesce(errorcode, json_extract_scalar(responseelements, '$.ConsoleLogin'), 'Success') AS outcome
FROM {{dataset}}
WHERE useridentity_type = 'Root' AND useridentity_invokedby IS NULL AND coalesce(eventtype, '') <> 'AwsServiceEvent'
ORDER BY 1, 2, 3, 4, 5, 6
