WITH JSONExtract(assumeNotNull(r.userIdentity), 'Tuple(
    type Nullable(String), principalId Nullable(String), arn Nullable(String), accountId Nullable(String),
    invokedBy Nullable(String), accessKeyId Nullable(String), userName Nullable(String))') AS who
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
  who.type AS useridentity_type, who.principalId AS useridentity_principalid, who.arn AS useridentity_arn,
  who.accountId AS useridentity_accountid, who.invokedBy AS useridentity_invokedby,
  who.accessKeyId AS useridentity_accesskeyid, who.userName AS useridentity_username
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
