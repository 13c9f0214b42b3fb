package format

import (
	"slices"

	"github.com/daybook/daybook/internal/schema"
)

// The logs of Application, Network and Classic Load Balancers.

var alb = func() *Format {
	fields := slices.Concat(
		required(texts("type")), required(typed(schema.Timestamp, "time")), texts("elb"), address("client"), address("target"),
		typed(schema.Double, "request_processing_time target_processing_time response_processing_time"),
		typed(schema.Int, "elb_status_code target_status_code"), typed(schema.BigInt, "received_bytes sent_bytes"),
		request("request_verb", "request_url", "request_proto"),
		texts("user_agent ssl_cipher ssl_protocol target_group_arn trace_id domain_name chosen_cert_arn"),
		typed(schema.Int, "matched_rule_priority"), typed(schema.Timestamp, "request_creation_time"),
		texts("actions_executed redirect_url lambda_error_reason target_port_list target_status_code_list classification classification_reason"),
		texts("conn_trace_id transformed_host transformed_uri request_transform_status ip_address"),
	)
	return loadBalancer("alb", fields, Versions{
		Widths: []int{17, 18, 20, 21, 23, 24, 25, 27, 29, 30, 33},
		Quotes: quotesOf(fields,
			`request user_agent actions_executed redirect_url lambda_error_reason target_port_list target_status_code_list
			classification classification_reason transformed_host transformed_uri request_transform_status`,
			"trace_id domain_name chosen_cert_arn conn_trace_id ip_address"),
		Endings: []Ending{ending(fields, "target_group_arn", "target_group_arn", `-|arn:[^/]+/[^/]+/[0-9a-f]{16}`)},
	}).revised(forms{
		aliases: map[string]string{"request": "request_line", "lambda_error_reason": "error_reason"},
		marks:   []string{"elb_status_code"},
	}, texts("target_error_code elb_error_code"))
}()

var albConnection = func() *Format {
	fields := slices.Concat(
		required(typed(schema.Timestamp, "time")), texts("client_ip"), typed(schema.Int, "client_port listener_port"),
		texts("tls_protocol tls_cipher"), typed(schema.Double, "tls_handshake_latency"),
		texts("leaf_client_cert_subject leaf_client_cert_validity leaf_client_cert_serial_number tls_verify_status"),
		texts("conn_trace_id tls_keyexchange elb ip_address"),
	)
	return loadBalancer("alb_connection", fields, Versions{
		Widths:  []int{11, 12},
		Quotes:  quotesOf(fields, "", "leaf_client_cert_subject leaf_client_cert_validity conn_trace_id tls_keyexchange elb ip_address"),
		Endings: []Ending{ending(fields, "tls_verify_status", "tls_verify_status", `-|Success|Failed:[A-Za-z]+`)},
	}).withForms(forms{aliases: map[string]string{"time": "timestamp"}, marks: []string{"tls_verify_status", "listener_port"}})
}()

var nlb = func() *Format {
	fields := slices.Concat(
		required(texts("type version")), required(typed(schema.Timestamp, "time")), texts("elb listener_id"), address("client"), address("target"),
		typed(schema.Double, "tcp_connection_time_ms tls_handshake_time_ms"), typed(schema.BigInt, "received_bytes sent_bytes"),
		typed(schema.Int, "incoming_tls_alert"),
		texts("cert_arn certificate_serial tls_cipher_suite tls_protocol_version tls_named_group domain_name alpn_fe_protocol alpn_be_protocol"),
		verbatim(texts("alpn_client_preference_list")), typed(schema.Timestamp, "tls_connection_creation_time"),
	)
	return loadBalancer("nlb", fields, Versions{
		Widths: []int{18, 21, 22},
		Quotes: quotesOf(fields, "", "alpn_fe_protocol alpn_be_protocol alpn_client_preference_list"),
		Endings: []Ending{
			ending(fields, "domain_name", "version", `1\.0`),
			ending(fields, "tls_connection_creation_time", "tls_connection_creation_time", `-|[^:]+:[0-9]{2}:[0-9]{2}[^ ]*`),
		},
	})
}()

var elb = func() *Format {
	fields := slices.Concat(
		required(typed(schema.Timestamp, "timestamp")), texts("elb_name"), address("request"), address("backend"),
		typed(schema.Double, "request_processing_time backend_processing_time client_response_time"),
		typed(schema.Int, "elb_response_code backend_response_code"), typed(schema.BigInt, "received_bytes sent_bytes"),
		request("request_verb", "url", "protocol"), texts("user_agent ssl_cipher ssl_protocol"),
	)
	return loadBalancer("elb", fields, Versions{
		Widths:  []int{12, 15},
		Quotes:  quotesOf(fields, "request user_agent", ""),
		Endings: []Ending{ending(fields, "ssl_protocol", "ssl_protocol", `-|(?:SSL|TLS)v[0-9](?:\.[0-9])?`)},
	})
}()

func loadBalancer(name string, fields []Field, versions Versions) *Format {
	syntax := &Delimited{Quoting: Spaced, Separator: ' ', Order: orderOf(fields), Versions: versions}
	return define(Format{Name: name, Fields: fields, Dash: true, Delimited: syntax})
}

func address(of string) []Field {
	return []Field{
		{Column: schema.Column{Name: of + "_ip", Type: schema.String}, From: of + ":port", Part: Host},
		{Column: schema.Column{Name: of + "_port", Type: schema.Int}, From: of + ":port", Part: Port},
	}
}

func request(method, url, protocol string) []Field {
	return []Field{
		{Column: schema.Column{Name: method, Type: schema.String}, From: "request", Part: Method},
		{Column: schema.Column{Name: url, Type: schema.String}, From: "request", Part: URL},
		{Column: schema.Column{Name: protocol, Type: schema.String}, From: "request", Part: Protocol},
	}
}
