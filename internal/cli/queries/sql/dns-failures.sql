-- The 50 lookups that failed or were blocked most
-- format: route53_resolver
SELECT lower(query_name) AS name, srcaddr, rcode, firewall_rule_action, count(*) AS lookups
FROM {{dataset}}
WHERE rcode <> 'NOERROR' OR firewall_rule_action = 'BLOCK'
GROUP BY 1, 2, 3, 4
ORDER BY lookups DESC, 1, 2, 3, 4
LIMIT 50
