package format

import (
	"slices"

	"github.com/daybook/daybook/internal/schema"
)

// The query logs of Route 53 Resolver, with what DNS Firewall adds to them.
var route53Resolver = define(Format{Name: "route53_resolver", JSON: &JSON{}, Fields: slices.Concat(
	texts("version account_id region vpc_id"), required(typed(schema.Timestamp, "query_timestamp")),
	texts("query_name query_type query_class rcode"), verbatim(texts("answers")),
	texts("srcaddr"), typed(schema.Int, "srcport"), texts("transport"), verbatim(texts("srcids")),
	texts("firewall_rule_action firewall_rule_group_id firewall_domain_list_id firewall_protection"),
	inside("srcids", texts("instance resolver_endpoint resolver_network_interface")),
)})
