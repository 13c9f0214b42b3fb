SELECT request_url, client_port, elb_status_code, ip_address, target_error_code, elb_error_code, extra_fields, unparsed_line FROM logs
