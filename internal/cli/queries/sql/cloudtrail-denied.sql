-- Calls that were denied, by caller
-- format: cloudtrail
SELECT coalesce(useridentity_arn, useridentity_invokedby, useridentity_principalid) AS who, eventsource, eventname, errorcode,
  count(*) AS calls, max(eventtime) AS last_seen
FROM {{dataset}}
WHERE errorcode LIKE '%AccessDenied%' OR errorcode LIKE '%Unauthorized%' OR errorcode LIKE '%Forbidden%'
  OR errorcode LIKE 'AuthorizationError%'
GROUP BY 1, 2, 3, 4
ORDER BY calls DESC, 1, 2, 3, 4
