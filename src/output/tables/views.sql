CREATE VIEW sample_details AS
SELECT s.time, t.pid, s.tid, t.comm, s.cpu, e.name AS event, s.period, s.state, f.function, f.binary, f.file, f.line,
       s.stack_id, s.stack_end, s.recording_id
FROM samples s JOIN threads t ON t.id = s.thread_id JOIN events e ON e.id = s.event_id
LEFT JOIN stacks k ON k.id = s.stack_id LEFT JOIN frames f ON f.id = k.frame_id;

CREATE VIEW stack_costs AS
SELECT stack_id, name AS event, samples, period
FROM (SELECT stack_id, event_id, count(*) AS samples, sum(period) AS period FROM samples GROUP BY 1, 2)
JOIN events ON events.id = event_id;

CREATE VIEW stack_frames AS
WITH RECURSIVE walk(stack_id, depth, frame_id, parent_id) AS (
  SELECT id, 0, frame_id, parent_id FROM stacks WHERE id IN (SELECT stack_id FROM samples)
  UNION ALL
  SELECT w.stack_id, w.depth + 1, k.frame_id, k.parent_id FROM walk w JOIN stacks k ON k.id = w.parent_id)
SELECT stack_id, depth, frame_id, function, binary, file, line, inlined, function_id
FROM walk JOIN frames ON frames.id = frame_id;

CREATE VIEW self_by_function AS
SELECT event, function, min(binary) AS binary, sum(samples) AS samples, sum(period) AS period
FROM stack_costs LEFT JOIN stacks k ON k.id = stack_id LEFT JOIN frames f ON f.id = k.frame_id
GROUP BY event, function_id ORDER BY period DESC;

CREATE VIEW total_by_function AS
SELECT event, function, min(binary) AS binary, sum(samples) AS samples, sum(period) AS period
FROM (SELECT stack_id, function_id, function, min(binary) AS binary FROM stack_frames GROUP BY 1, 2)
JOIN stack_costs USING (stack_id)
GROUP BY event, function_id ORDER BY period DESC;

CREATE VIEW self_by_line AS
SELECT event, file, line, function, sum(samples) AS samples, sum(period) AS period
FROM stack_costs JOIN stacks k ON k.id = stack_id JOIN frames f ON f.id = k.frame_id
GROUP BY 1, 2, 3, 4 ORDER BY period DESC;

CREATE VIEW by_thread AS
SELECT e.name AS event, t.pid, t.tid, t.comm, count(*) AS samples, sum(s.period) AS period
FROM samples s JOIN threads t ON t.id = s.thread_id JOIN events e ON e.id = s.event_id
GROUP BY e.id, t.id ORDER BY period DESC;
