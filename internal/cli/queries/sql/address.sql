-- Everything that one address did, in time order
SELECT "time", dataset, action, target, outcome, actor
FROM {{parts}} AS events
ORDER BY 1, 2, 3, 4, 5, 6
