-- matches: srcaddr
SELECT CAST(query_timestamp AS timestamp) AS "time", query_type AS action,
  query_name AS target,
  concat_ws(' ', rcode, firewall_rule_action) AS outcome, coalesce(srcids_instance, srcids_resolver_endpoint) AS actor
FROM {{dataset}}
WHERE srcaddr = {{ip}}
