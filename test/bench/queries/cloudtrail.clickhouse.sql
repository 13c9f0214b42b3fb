SELECT
  r.eventVersion AS eventversion, r.userIdentity AS useridentity, r.eventTime AS eventtime,
  r.eventSource AS eventsource, r.eventName AS eventname, r.awsRegion AS awsregion,
  r.sourceIPAddress AS sourceipaddress, r.userAgent AS useragent, r.errorCode AS errorcode,
  r.errorMessage AS errormessage, r.requestParameters AS requestparameters, r.responseElements AS responseelements,
  r.additionalEventData AS additionaleventdata, r.requestID AS requestid, r.eventID AS eventid, r.readOnly AS readonly,
  r.resources AS resources, r.eventType AS eventtype, r.apiVersion AS apiversion, r.managementEvent AS managementevent,
  r.recipientAccountId AS recipientaccountid, r.serviceEventDetails AS serviceeventdetails,
  r.sharedEventID AS sharedeventid, r.vpcEndpointId AS vpcendpointid, r.vpcEndpointAccountId AS vpcendpointaccountid,
  r.eventCategory AS eventcategory, r.addendum AS addendum,
  r.sessionCredentialFromConsole AS sessioncredentialfromconsole, r.eventContext AS eventcontext,
  r.edgeDeviceDetails AS edgedevicedetails, r.tlsDetails AS tlsdetails,
  JSONExtract(r.userIdentity, 'type', 'Nullable(String)') AS useridentity_type,
  JSONExtract(r.userIdentity, 'principalId', 'Nullable(String)') AS useridentity_principalid,
  JSONExtract(r.userIdentity, 'arn', 'Nullable(String)') AS useridentity_arn,
  JSONExtract(r.userIdentity, 'accountId', 'Nullable(String)') AS useridentity_accountid,
  JSONExtract(r.userIdentity, 'invokedBy', 'Nullable(String)') AS useridentity_invokedby,
  JSONExtract(r.userIdentity, 'accessKeyId', 'Nullable(String)') AS useridentity_accesskeyid,
  JSONExtract(r.userIdentity, 'userName', 'Nullable(String)') AS useridentity_username
FROM %s(%s, JSONEachRow, 'Records Array(Tuple(
    eventVersion Nullable(String), userIdentity Nullable(String), eventTime DateTime64(3), eventSource Nullable(String),
    eventName Nullable(String), awsRegion Nullable(String), sourceIPAddress Nullable(String),
    userAgent Nullable(String), errorCode Nullable(String), errorMessage Nullable(String),
    requestParameters Nullable(String), responseElements Nullable(String), additionalEventData Nullable(String),
    requestID Nullable(String), eventID Nullable(String), readOnly Nullable(Bool), resources Nullable(String),
    eventType Nullable(String), apiVersion Nullable(String), managementEvent Nullable(Bool),
    recipientAccountId Nullable(String), serviceEventDetails Nullable(String), sharedEventID Nullable(String),
    vpcEndpointId Nullable(String), vpcEndpointAccountId Nullable(String), eventCategory Nullable(String),
    addendum Nullable(String), sessionCredentialFromConsole Nullable(Bool), eventContext Nullable(String),
    edgeDeviceDetails Nullable(String), tlsDetails Nullable(String)))')
ARRAY JOIN Records AS r
SETTINGS date_time_input_format = 'best_effort'
