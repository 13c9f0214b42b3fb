WITH splitByChar(':', assumeNotNull(client)) AS c, splitByChar(':', ifNull(target, '')) AS t,
  splitByChar(' ', assumeNotNull(request)) AS r
SELECT * EXCEPT (client, target, request, ended, began) REPLACE (
    nullIf(user_agent, '-') AS user_agent, nullIf(trace_id, '-') AS trace_id, nullIf(domain_name, '-') AS domain_name,
    nullIf(chosen_cert_arn, '-') AS chosen_cert_arn, nullIf(actions_executed, '-') AS actions_executed,
    nullIf(redirect_url, '-') AS redirect_url, nullIf(lambda_error_reason, '-') AS lambda_error_reason,
    nullIf(target_port_list, '-') AS target_port_list, nullIf(target_status_code_list, '-') AS target_status_code_list,
    nullIf(classification, '-') AS classification, nullIf(classification_reason, '-') AS classification_reason,
    nullIf(transformed_host, '-') AS transformed_host, nullIf(transformed_uri, '-') AS transformed_uri,
    nullIf(request_transform_status, '-') AS request_transform_status),
  toDateTime64(left(ended, 23), 3) AS time, toDateTime64(left(began, 23), 3) AS request_creation_time,
  toInt32(nullIf(toInt32(substring(ended, 24, 3)) * 1000, 0)) AS time__nanos,
  toInt32(nullIf(toInt32(substring(began, 24, 3)) * 1000, 0)) AS request_creation_time__nanos,
  c[1] AS client_ip, toInt32OrNull(c[2]) AS client_port, nullIf(t[1], '') AS target_ip, toInt32OrNull(t[2]) AS target_port,
  r[1] AS request_verb, r[2] AS request_url, r[3] AS request_proto, CAST(NULL, 'Nullable(String)') AS ip_address
FROM %s(%s, CSV, '
    type Nullable(String), ended String, elb Nullable(String), client Nullable(String), target Nullable(String),
    request_processing_time Nullable(Float64), target_processing_time Nullable(Float64),
    response_processing_time Nullable(Float64), elb_status_code Nullable(Int32), target_status_code Nullable(Int32),
    received_bytes Nullable(Int64), sent_bytes Nullable(Int64), request Nullable(String), user_agent Nullable(String),
    ssl_cipher Nullable(String), ssl_protocol Nullable(String), target_group_arn Nullable(String),
    trace_id Nullable(String), domain_name Nullable(String), chosen_cert_arn Nullable(String),
    matched_rule_priority Nullable(Int32), began String, actions_executed Nullable(String),
    redirect_url Nullable(String), lambda_error_reason Nullable(String), target_port_list Nullable(String),
    target_status_code_list Nullable(String), classification Nullable(String), classification_reason Nullable(String),
    conn_trace_id Nullable(String), transformed_host Nullable(String), transformed_uri Nullable(String),
    request_transform_status Nullable(String)')
SETTINGS format_csv_delimiter = ' ', format_csv_null_representation = '-', input_format_csv_detect_header = 0,
  input_format_csv_allow_whitespace_or_tab_as_delimiter = 1, cast_string_to_date_time_mode = 'basic'
