package format

import (
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// VPC flow logs, to version 11. A file's header says which fields it has. Firehose gets each line as a JSON message.
var vpcflow = func() *Format {
	usual := slices.Concat(
		typed(schema.Int, "version"), texts("account_id interface_id srcaddr dstaddr"), typed(schema.Int, "srcport dstport protocol"),
		typed(schema.BigInt, "packets bytes"), epoch(Seconds, "start end"), texts("action log_status"),
	)
	fields := slices.Concat(usual,
		texts("vpc_id subnet_id instance_id"), typed(schema.Int, "tcp_flags"),
		texts("type pkt_srcaddr pkt_dstaddr region az_id sublocation_type sublocation_id pkt_src_aws_service pkt_dst_aws_service flow_direction"),
		typed(schema.Int, "traffic_path"),
		texts("ecs_cluster_arn ecs_cluster_name ecs_container_instance_arn ecs_container_instance_id ecs_container_id ecs_second_container_id"),
		texts("ecs_service_name ecs_task_definition_arn ecs_task_arn ecs_task_id reject_reason resource_id"), typed(schema.Int, "encryption_status"),
		texts("instance_tag instance_tag_2 interface_tag interface_tag_2 asg_tag asg_tag_2 interface_type"),
		texts("next_hop_interface_id next_hop_subnet_id next_hop_az_id next_hop_vpc_id next_hop_interface_type"),
	)
	names := strings.ReplaceAll(strings.Join(orderOf(fields), "|"), "_", "[-_]")
	return define(Format{Name: "vpcflow", Fields: fields, Dash: true, Delimited: &Delimited{
		Separator: ' ', Order: orderOf(usual),
		Versions: Versions{Widths: []int{len(usual)}, Endings: []Ending{
			ending(fields, "action", "action", `-|ACCEPT|REJECT`),
			ending(fields, "log_status", "log_status", `-|OK|NODATA|SKIPDATA`),
		}},
		HeaderPattern: `(?i)^( *(?:[a-z][a-z0-9_-]* +)*?(?:` + names + `)(?: +[a-z][a-z0-9_-]*)* *)$`,
	}}).revised(forms{line: "message", marks: []string{"srcaddr", "dstaddr", "interface-id", "log-status"}})
}()
