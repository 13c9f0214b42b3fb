SELECT substr(CAST(query_timestamp AS varchar), 1, 19), query_name, rcode, answers, srcport, srcids_instance, firewall_rule_action, extra_fields FROM logs
