package sqlgen

import (
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// A shape is what a view makes of a JSON value.
type shape struct {
	key   string // In the object that holds it, as AWS spells it.
	base  schema.Type
	inner []shape // An Array's element, or a Struct's fields. A Map has text for both keys and values.
}

func textKeys(keys string) (fields []shape) {
	for key := range strings.FieldsSeq(keys) {
		fields = append(fields, shape{key: key, base: schema.String})
	}
	return fields
}

func structShape(key string, fields ...[]shape) []shape {
	return []shape{{key: key, base: schema.Struct, inner: slices.Concat(fields...)}}
}

func arrayShape(key string, element []shape) []shape {
	return []shape{{key: key, base: schema.Array, inner: element}}
}

func structsShape(key string, fields ...[]shape) []shape {
	return arrayShape(key, structShape("", fields...))
}

func matchDetails(key string) []shape {
	return structsShape(key, textKeys("conditionType sensitivityLevel location"), arrayShape("matchedData", []shape{{base: schema.String}}))
}

func tokenResponses(keys string) []shape {
	return append(structShape("challengeResponse", textKeys(keys)), structShape("captchaResponse", textKeys(keys))...)
}

// guideShapes has, by format, the columns that have another type in the tables of AWS's Athena guide.
var guideShapes = map[string][]shape{
	"cloudtrail": slices.Concat(
		structShape("userIdentity",
			textKeys("type principalId arn accountId invokedBy accessKeyId userName"),
			structShape("onBehalfOf", textKeys("userId identityStoreArn")),
			structShape("sessionContext",
				structShape("attributes", textKeys("mfaAuthenticated creationDate")),
				structShape("sessionIssuer", textKeys("type principalId arn accountId userName")),
				textKeys("ec2RoleDelivery"),
				structShape("webIdFederationData", textKeys("federatedProvider"), []shape{{key: "attributes", base: schema.Map}}))),
		structsShape("resources", textKeys("ARN accountId type")),
		structShape("addendum", textKeys("reason updatedFields originalRequestID originalEventID")),
		structShape("tlsDetails", textKeys("tlsVersion cipherSuite clientProvidedHostHeader")),
		textKeys("eventTime readOnly sessionCredentialFromConsole"),
	),
	"waf": slices.Concat(
		[]shape{{key: "timestamp", base: schema.BigInt}},
		matchDetails("terminatingRuleMatchDetails"),
		structsShape("ruleGroupList",
			textKeys("ruleGroupId"),
			structShape("terminatingRule", textKeys("ruleId action"), matchDetails("ruleMatchDetails")),
			structsShape("nonTerminatingMatchingRules",
				textKeys("ruleId action overriddenAction"), matchDetails("ruleMatchDetails"), tokenResponses("responseCode solveTimestamp")),
			textKeys("excludedRules")),
		structsShape("rateBasedRuleList", textKeys("rateBasedRuleId limitKey"), []shape{{key: "maxRateAllowed", base: schema.Int}}),
		structsShape("nonTerminatingMatchingRules",
			textKeys("ruleId action"), matchDetails("ruleMatchDetails"), tokenResponses("responseCode solveTimestamp")),
		structsShape("requestHeadersInserted", textKeys("name value")),
		textKeys("responseCodeSent"),
		structShape("httpRequest",
			textKeys("clientIp country"), structsShape("headers", textKeys("name value")),
			textKeys("uri args httpVersion httpMethod requestId fragment scheme host")),
		structsShape("labels", textKeys("name")),
		tokenResponses("responseCode solveTimestamp failureReason"),
	),
}

// hiveType spells the shape as Glue does.
func (s shape) hiveType() schema.Type {
	if s.base == schema.Map {
		return s.base.Of([]string{string(schema.String), string(schema.String)})
	}
	if len(s.inner) == 0 {
		return s.base
	}
	parts := make([]string, len(s.inner))
	for i, inner := range s.inner {
		if parts[i] = string(inner.hiveType()); s.base == schema.Struct {
			parts[i] = strings.ToLower(inner.key) + ":" + parts[i]
		}
	}
	return s.base.Of(parts)
}

func (s shape) parsed() schema.ParsedType { return TypeOf(schema.Column{Type: s.hiveType()}, false) }
