package loggen

import (
	"fmt"
	"strconv"
	"time"
)

// A call is a kind of CloudTrail event. In its JSON, # is a resource's number and * a random token.
type call struct {
	service, name               string
	request, response, resource string
	readOnly                    bool
}

var calls = []call{
	{"s3", "GetObject", `{"bucketName":"example-lake","Host":"example-lake.s3.us-east-1.amazonaws.com","key":"events/web/part-#.parquet"}`,
		"null", `"type":"AWS::S3::Object","ARN":"arn:aws:s3:::example-lake/events/web/part-#.parquet"`, true},
	{"kms", "Decrypt", `{"encryptionAlgorithm":"SYMMETRIC_DEFAULT","encryptionContext":{"aws:s3:arn":"arn:aws:s3:::example-uploads/#.pdf"}}`,
		"null", `"type":"AWS::KMS::Key","ARN":"arn:aws:kms:us-east-1:111122223333:key/3f9a61c2-58d4-4b07-a1ee-62c90d7f4b15"`, true},
	{"sts", "AssumeRole", `{"roleArn":"arn:aws:iam::111122223333:role/etl","roleSessionName":"job-#","durationSeconds":3600}`,
		`{"credentials":{"accessKeyId":"EXAMPLE#","sessionToken":"****"},` +
			`"assumedRoleUser":{"arn":"arn:aws:sts::111122223333:assumed-role/etl/job-#"}}`,
		`"type":"AWS::IAM::Role","ARN":"arn:aws:iam::111122223333:role/etl"`, true},
	{"ec2", "DescribeInstances", `{"instancesSet":{"items":[{"instanceId":"i-0#"}]},"filterSet":{},"maxResults":1000}`, "null", "", true},
	{"s3", "PutObject", `{"bucketName":"example-uploads","Host":"example-uploads.s3.us-east-1.amazonaws.com","key":"scans/*.pdf"}`,
		`{"x-amz-server-side-encryption":"aws:kms","x-amz-version-id":"*"}`,
		`"type":"AWS::S3::Bucket","ARN":"arn:aws:s3:::example-uploads"`, false},
	{"logs", "CreateLogStream", `{"logGroupName":"/aws/lambda/checkout","logStreamName":"[$LATEST]*"}`, "null", "", false},
	{"dynamodb", "DescribeTable", `{"tableName":"orders-#"}`, "null", "", true},
	{"iam", "PutRolePolicy", `{"roleName":"job-#","policyName":"read","policyDocument":"{\n  \"Statement\": [{\"Effect\": \"Allow\", ` +
		`\"Action\": \"s3:GetObject\", \"Resource\": \"arn:aws:s3:::example-lake/#\"}]\n}"}`, "null", "", false},
	{"ec2", "CreateTags", `{"resourcesSet":{"items":[{"resourceId":"vol-0#"}]},"tagSet":{"items":[{"key":"team","value":"Zürich"}]}}`,
		`{"requestId":"*","_return":true}`, "", false},
}

var roles = []string{"web", "etl", "checkout", "reports", "deploy", "backup", "support"}

const (
	sessions   = 5_000
	deniedOdds = 30
)

func (g *Generator) cloudTrailKey() string {
	now := g.now()
	return fmt.Sprintf("%s/%s_CloudTrail_%s_%s_%016X.json",
		now.Format("2006/01/02"), accounts[0], region, now.Format("20060102T1504Z"), g.rand.Uint64())
}

// appendEvent appends a CloudTrail record, with no line end.
func (g *Generator) appendEvent(dst []byte) []byte {
	c, session, item := &calls[g.skewed(len(calls))], mix(g.skewed(sessions)), g.skewed(items)
	account := accounts[session>>20%uint64(len(accounts))]
	dst = g.appendIdentity(append(dst, `{"eventVersion":"1.09","userIdentity":`...), account, session)
	dst = g.now().AppendFormat(append(dst, `,"eventTime":"`...), time.RFC3339)
	dst = appendAll(dst, `","eventSource":"`, c.service, `.amazonaws.com","eventName":"`, c.name, `","awsRegion":"`, region)
	dst = appendAddress(append(dst, `","sourceIPAddress":"`...), session)
	dst = appendAll(dst, `","userAgent":"`, clients[session>>28%signedClients].agent)
	response := c.response
	if g.oneIn(deniedOdds) {
		response = "null"
		dst = appendAll(dst, `","errorCode":"AccessDenied","errorMessage":"The caller may not perform \"`, c.service, ":", c.name, `\"`)
	}
	dst = g.appendFilled(append(dst, `","requestParameters":`...), c.request, item)
	dst = g.appendFilled(append(dst, `,"responseElements":`...), response, item)
	category := "Management"
	if c.service == "s3" {
		category = "Data"
		dst = g.appendFilled(dst, `,"additionalEventData":{"SignatureVersion":"SigV4","x-amz-id-2":"*","bytesTransferredOut":#}`, item)
	}
	dst = g.appendFilled(dst, `,"requestID":"*","eventID":"*","readOnly":`, item)
	dst = strconv.AppendBool(dst, c.readOnly)
	if c.resource != "" {
		dst = g.appendFilled(appendAll(dst, `,"resources":[{"accountId":"`, account, `",`), c.resource, item)
		dst = append(dst, "}]"...)
	}
	dst = strconv.AppendBool(append(dst, `,"eventType":"AwsApiCall","managementEvent":`...), category == "Management")
	cipher, tls := tlsOf(session)
	return appendAll(dst, `,"recipientAccountId":"`, account, `","eventCategory":"`, category, `","tlsDetails":{"tlsVersion":"`, tls,
		`","cipherSuite":"`, cipher, `","clientProvidedHostHeader":"`, c.service, ".", region, `.amazonaws.com"}}`)
}

func (g *Generator) appendIdentity(dst []byte, account string, session uint64) []byte {
	role, name := roles[session>>36%uint64(len(roles))], "i-0"+strconv.FormatUint(session, 16)
	if session>>44%8 == 0 {
		return appendAll(dst, `{"type":"IAMUser","principalId":"EXAMPLEUSER`, account, `","arn":"arn:aws:iam::`, account, ":user/", role,
			`","accountId":"`, account, `","accessKeyId":"EXAMPLEKEY`, account, `","userName":"`, role, `"}`)
	}
	began := g.now().Truncate(time.Hour)
	key := strconv.FormatUint(session*mix(began.Hour()), 36) // A session gets new keys every hour.
	dst = appendAll(dst, `{"type":"AssumedRole","principalId":"EXAMPLEROLE`, account, ":", name, `","arn":"arn:aws:sts::`, account,
		":assumed-role/", role, "/", name, `","accountId":"`, account, `","accessKeyId":"EXAMPLE`, key,
		`","sessionContext":{"sessionIssuer":{"type":"Role","principalId":"EXAMPLEROLE`, account, `","arn":"arn:aws:iam::`, account,
		":role/", role, `","accountId":"`, account, `","userName":"`, role, `"},"attributes":{"creationDate":"`)
	return append(began.AppendFormat(dst, time.RFC3339), `","mfaAuthenticated":"false"}}}`...)
}
