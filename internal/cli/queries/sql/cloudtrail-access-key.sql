-- What one access key was used for, and from where
-- format: cloudtrail
-- matches: useridentity_accesskeyid
SELECT sourceipaddress, eventsource, eventname, count(*) AS calls, count(errorcode) AS failed,
  min(eventtime) AS first_seen, max(eventtime) AS last_seen
FROM {{dataset}}
WHERE useridentity_accesskeyid = {{key}}
GROUP BY 1, 2, 3
ORDER BY first_seen, 1, 2, 3
