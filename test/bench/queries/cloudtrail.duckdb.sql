SELECT * EXCLUDE (who),
  who[1] AS useridentity_type, who[2] AS useridentity_principalid, who[3] AS useridentity_arn,
  who[4] AS useridentity_accountid, who[5] AS useridentity_invokedby, who[6] AS useridentity_accesskeyid,
  who[7] AS useridentity_username, NULL::INTEGER AS eventtime__nanos
FROM (
  SELECT r.*, json_extract_string(r.userIdentity, ['type', 'principalId', 'arn', 'accountId', 'invokedBy', 'accessKeyId', 'userName']) AS who
  FROM (SELECT unnest(Records) AS r FROM read_json(%s, format = 'unstructured', columns = {Records: 'STRUCT(
    eventVersion VARCHAR, userIdentity JSON, eventTime TIMESTAMP, eventSource VARCHAR, eventName VARCHAR,
    awsRegion VARCHAR, sourceIPAddress VARCHAR, userAgent VARCHAR, errorCode VARCHAR, errorMessage VARCHAR,
    requestParameters JSON, responseElements JSON, additionalEventData JSON, requestID VARCHAR, eventID VARCHAR,
    readOnly BOOLEAN, resources JSON, eventType VARCHAR, apiVersion VARCHAR, managementEvent BOOLEAN,
    recipientAccountId VARCHAR, serviceEventDetails JSON, sharedEventID VARCHAR, vpcEndpointId VARCHAR,
    vpcEndpointAccountId VARCHAR, eventCategory VARCHAR, addendum JSON, sessionCredentialFromConsole BOOLEAN,
    eventContext JSON, edgeDeviceDetails JSON, tlsDetails JSON
  )[]'})))
