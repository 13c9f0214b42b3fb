SELECT * EXCLUDE (client, target, request) REPLACE (
    date_trunc('millisecond', time) AS time, date_trunc('millisecond', request_creation_time) AS request_creation_time),
  nullif(mod(microsecond(time), 1000) * 1000, 0)::INTEGER AS time__nanos,
  nullif(mod(microsecond(request_creation_time), 1000) * 1000, 0)::INTEGER AS request_creation_time__nanos,
  split_part(client, ':', 1) AS client_ip, split_part(client, ':', 2)::INTEGER AS client_port,
  split_part(target, ':', 1) AS target_ip, split_part(target, ':', 2)::INTEGER AS target_port,
  split_part(request, ' ', 1) AS request_verb, split_part(request, ' ', 2) AS request_url,
  split_part(request, ' ', 3) AS request_proto, NULL::VARCHAR AS ip_address
FROM read_csv(%s, auto_detect = false, header = false, delim = ' ', quote = '"', escape = '"', nullstr = '-',
  columns = {
    type: 'VARCHAR', time: 'TIMESTAMP', elb: 'VARCHAR', client: 'VARCHAR', target: 'VARCHAR',
    request_processing_time: 'DOUBLE', target_processing_time: 'DOUBLE', response_processing_time: 'DOUBLE',
    elb_status_code: 'INTEGER', target_status_code: 'INTEGER', received_bytes: 'BIGINT', sent_bytes: 'BIGINT',
    request: 'VARCHAR', user_agent: 'VARCHAR', ssl_cipher: 'VARCHAR', ssl_protocol: 'VARCHAR',
    target_group_arn: 'VARCHAR', trace_id: 'VARCHAR', domain_name: 'VARCHAR', chosen_cert_arn: 'VARCHAR',
    matched_rule_priority: 'INTEGER', request_creation_time: 'TIMESTAMP', actions_executed: 'VARCHAR',
    redirect_url: 'VARCHAR', lambda_error_reason: 'VARCHAR', target_port_list: 'VARCHAR',
    target_status_code_list: 'VARCHAR', classification: 'VARCHAR', classification_reason: 'VARCHAR',
    conn_trace_id: 'VARCHAR', transformed_host: 'VARCHAR', transformed_uri: 'VARCHAR',
    request_transform_status: 'VARCHAR'
  })
