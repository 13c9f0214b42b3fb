-- The 50 objects of which most bytes were read
-- format: s3access
SELECT bucket_name, "key", count(*) AS requests, coalesce(sum(bytessent), 0) AS bytes
FROM {{dataset}}
WHERE operation IN ('REST.GET.OBJECT', 'WEBSITE.GET.OBJECT') AND httpstatus IN (200, 206)
GROUP BY 1, 2
ORDER BY 4 DESC, 1, 2
LIMIT 50
