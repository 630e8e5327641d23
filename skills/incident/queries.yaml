# What `casebook incident --prometheus` asks for. A query runs only if the server
# has its metrics. docs/live-sources.md gives the format, and how to add your own.
queries:
  # Every target
  - name: up
    metric: up
    query: >-
      avg by ($owner) (up{$matcher})
  # A query for each replica passes over a service that has more than twelve.
  - name: replica_up
    metric: replica_up
    query: >-
      max by ($owner, instance, pod) (up{$matcher})
      and on ($owner) count by ($owner) (up{$matcher}) <= 12
  - name: probe
    metric: probe_up
    query: >-
      min by ($owner, instance) (probe_success{$matcher})

  # Client libraries: Prometheus's own, Micrometer and OpenTelemetry
  - name: http_requests
    metric: request_rate
    of: &http_counters
      - http_requests_total
      - http_request_duration_seconds_count
      - http_server_requests_seconds_count
      - http_server_request_duration_seconds_count
      - http_server_duration_milliseconds_count
    query: >-
      sum by ($owner) (rate($of{$matcher}[$interval]))
  - name: http_errors
    metric: error_ratio
    of: *http_counters
    query: >-
      sum by ($owner) (rate($of{code=~"5..",$matcher}[$interval]) or
      rate($of{status=~"5..",$matcher}[$interval]) or
      rate($of{status_code=~"5..",$matcher}[$interval]) or
      rate($of{http_status_code=~"5..",$matcher}[$interval]) or
      rate($of{http_response_status_code=~"5..",$matcher}[$interval]) or
      0 * rate($of{$matcher}[$interval]))
      / sum by ($owner) (rate($of{$matcher}[$interval]))
  - name: http_latency
    metric: latency_p95
    unit: s
    of: &http_timers [http_request_duration_seconds, http_server_requests_seconds, http_server_request_duration_seconds]
    query: >-
      histogram_quantile(0.95, sum by ($owner, le) (rate($of_bucket{$matcher}[$interval])))
  - name: http_latency_mean
    metric: latency_mean
    unit: s
    of: *http_timers
    query: >-
      sum by ($owner) (rate($of_sum{$matcher}[$interval]))
      / sum by ($owner) (rate($of_count{$matcher}[$interval]))
  - name: replica_errors
    metric: replica_error_ratio
    of: *http_counters
    query: >-
      sum by ($owner, instance, pod) (rate($of{code=~"5..",$matcher}[$interval]) or
      rate($of{status=~"5..",$matcher}[$interval]) or
      rate($of{status_code=~"5..",$matcher}[$interval]) or
      rate($of{http_status_code=~"5..",$matcher}[$interval]) or
      rate($of{http_response_status_code=~"5..",$matcher}[$interval]) or
      0 * rate($of{$matcher}[$interval]))
      / sum by ($owner, instance, pod) (rate($of{$matcher}[$interval]))
      and on ($owner) count by ($owner) (up{$matcher}) > 1 <= 12
  - name: replica_latency
    metric: replica_latency_mean
    unit: s
    of: *http_timers
    query: >-
      sum by ($owner, instance, pod) (rate($of_sum{$matcher}[$interval]))
      / sum by ($owner, instance, pod) (rate($of_count{$matcher}[$interval]))
      and on ($owner) count by ($owner) (up{$matcher}) > 1 <= 12
  - name: native_requests
    metric: request_rate
    of: *http_timers
    query: >-
      histogram_count(sum by ($owner) (rate($of{$matcher}[$interval])))
  - name: native_errors
    metric: error_ratio
    of: *http_timers
    query: >-
      sum by ($owner) (histogram_count(rate($of{code=~"5..",$matcher}[$interval]) or
      rate($of{status=~"5..",$matcher}[$interval]) or
      rate($of{status_code=~"5..",$matcher}[$interval]) or
      rate($of{http_response_status_code=~"5..",$matcher}[$interval])) or
      0 * histogram_count(rate($of{$matcher}[$interval])))
      / sum by ($owner) (histogram_count(rate($of{$matcher}[$interval])))
  - name: native_latency
    metric: latency_mean
    unit: s
    of: *http_timers
    query: >-
      histogram_sum(sum by ($owner) (rate($of{$matcher}[$interval])))
      / histogram_count(sum by ($owner) (rate($of{$matcher}[$interval])))
  - name: http_latency_mean_ms
    metric: latency_mean
    unit: s
    query: >-
      sum by ($owner) (rate(http_server_duration_milliseconds_sum{$matcher}[$interval]))
      / sum by ($owner) (rate(http_server_duration_milliseconds_count{$matcher}[$interval])) / 1000
  - name: http_latency_ms
    metric: latency_p95
    unit: s
    query: >-
      histogram_quantile(0.95, sum by ($owner, le) (rate(http_server_duration_milliseconds_bucket{$matcher}[$interval]))) / 1000
  - name: grpc_requests
    metric: grpc_request_rate
    query: >-
      sum by ($owner) (rate(grpc_server_handled_total{$matcher}[$interval]))
  - name: grpc_errors
    metric: grpc_error_ratio
    query: >-
      sum by ($owner) (rate(grpc_server_handled_total{grpc_code=~"Unknown|DeadlineExceeded|Unimplemented|Internal|Unavailable|DataLoss",$matcher}[$interval]) or
      0 * rate(grpc_server_handled_total{$matcher}[$interval]))
      / sum by ($owner) (rate(grpc_server_handled_total{$matcher}[$interval]))
  - name: grpc_latency
    metric: grpc_latency_p95
    unit: s
    query: >-
      histogram_quantile(0.95, sum by ($owner, le) (rate(grpc_server_handling_seconds_bucket{$matcher}[$interval])))
  - name: process_cpu
    metric: process_cpu_usage
    unit: cores
    query: >-
      max by ($owner) (rate(process_cpu_seconds_total{$matcher}[$interval]))
  - name: process_memory
    metric: process_memory_usage
    unit: B
    query: >-
      max by ($owner) (process_resident_memory_bytes{$matcher})
  - name: process_restarts
    metric: process_start_time
    query: >-
      max by ($owner, instance) (process_start_time_seconds{$matcher})
      and on ($owner) count by ($owner) (process_start_time_seconds{$matcher}) <= 12 or on ($owner)
      max by ($owner) (process_start_time_seconds{$matcher})

  # Span metrics, from the OpenTelemetry Collector or Tempo
  - name: span_requests
    metric: span_request_rate
    of: &span_counters [traces_span_metrics_calls_total, traces_spanmetrics_calls_total, calls_total]
    query: >-
      sum by ($owner) (rate($of{span_kind=~"SPAN_KIND_(SERVER|CONSUMER)",$matcher}[$interval]))
  - name: span_errors
    metric: span_error_ratio
    of: *span_counters
    query: >-
      sum by ($owner) (rate($of{span_kind=~"SPAN_KIND_(SERVER|CONSUMER)",status_code="STATUS_CODE_ERROR",$matcher}[$interval]) or
      0 * rate($of{span_kind=~"SPAN_KIND_(SERVER|CONSUMER)",$matcher}[$interval]))
      / sum by ($owner) (rate($of{span_kind=~"SPAN_KIND_(SERVER|CONSUMER)",$matcher}[$interval]))
  - name: span_latency
    metric: span_latency_p95
    unit: s
    of: [traces_span_metrics_duration_seconds, traces_spanmetrics_latency, duration_seconds]
    query: >-
      histogram_quantile(0.95, sum by ($owner, le) (rate($of_bucket{span_kind=~"SPAN_KIND_(SERVER|CONSUMER)",$matcher}[$interval])))
  - name: span_latency_ms
    metric: span_latency_p95
    unit: s
    of: [traces_span_metrics_duration_milliseconds, duration_milliseconds]
    query: >-
      histogram_quantile(0.95, sum by ($owner, le) (rate($of_bucket{span_kind=~"SPAN_KIND_(SERVER|CONSUMER)",$matcher}[$interval]))) / 1000
  - name: span_calls
    metric: call_request_rate
    query: >-
      sum by (caller, callee, service) (label_replace(label_replace(label_replace(
      rate(traces_service_graph_request_total{$matcher}[$interval]),
      "caller", "$1", "client", "(.+)"),
      "callee", "$1", "server", "(.+)"),
      "service", "$1", "callee", "(.+)"))

  # Istio. Only the caller's proxy sees a request to a workload that is down.
  - name: istio_requests
    metric: mesh_request_rate
    query: >-
      label_replace(
      sum by (destination_workload_namespace, destination_workload) (rate(istio_requests_total{reporter="destination",$matcher}[$interval])),
      "service", "$1", "destination_workload", "(.+)")
  - name: istio_errors
    metric: mesh_error_ratio
    query: >-
      label_replace(
      sum by (destination_workload_namespace, destination_workload) (rate(istio_requests_total{reporter="destination",response_code=~"5..",$matcher}[$interval]) or
      rate(istio_requests_total{reporter="destination",grpc_response_status=~"2|4|12|13|14|15",$matcher}[$interval]) or
      0 * rate(istio_requests_total{reporter="destination",$matcher}[$interval]))
      / sum by (destination_workload_namespace, destination_workload) (rate(istio_requests_total{reporter="destination",$matcher}[$interval])),
      "service", "$1", "destination_workload", "(.+)")
  - name: istio_latency
    metric: mesh_latency_p95
    unit: s
    query: >-
      label_replace(
      histogram_quantile(0.95, sum by (destination_workload_namespace, destination_workload, le) (rate(istio_request_duration_milliseconds_bucket{reporter="destination",$matcher}[$interval]))) / 1000,
      "service", "$1", "destination_workload", "(.+)")
  - name: istio_caller_errors
    metric: mesh_caller_error_ratio
    query: >-
      label_replace(
      sum by (destination_service_namespace, destination_service_name) (rate(istio_requests_total{reporter="source",response_code=~"0|5..",$matcher}[$interval]) or
      0 * rate(istio_requests_total{reporter="source",$matcher}[$interval]))
      / sum by (destination_service_namespace, destination_service_name) (rate(istio_requests_total{reporter="source",$matcher}[$interval])),
      "service", "$1", "destination_service_name", "(.+)")
  - name: istio_calls
    metric: call_request_rate
    query: >-
      sum by (caller, callee, service) (label_replace(label_replace(label_replace(
      rate(istio_requests_total{reporter="destination",source_workload!="unknown",$matcher}[$interval]),
      "caller", "$1", "source_workload", "(.+)"),
      "callee", "$1", "destination_workload", "(.+)"),
      "service", "$1", "callee", "(.+)"))

  # cAdvisor. Its own service label is the kubelet's, so the pod names the workload.
  # Two Services may scrape one kubelet, so each container is first reduced to one series.
  - name: container_cpu
    metric: cpu_usage
    unit: cores
    query: >-
      sum by (namespace, service) (label_replace(max by (namespace, pod, container, interface) (
      rate(container_cpu_usage_seconds_total{container!="",container!="POD",pod!="",$matcher}[$interval])),
      "service", "$1", "pod", $workload))
  - name: container_throttling
    metric: cpu_throttled_ratio
    query: >-
      max by (namespace, service) (label_replace(max by (namespace, pod, container, interface) (
      rate(container_cpu_cfs_throttled_periods_total{container!="",container!="POD",pod!="",$matcher}[$interval])
      / rate(container_cpu_cfs_periods_total{container!="",container!="POD",pod!="",$matcher}[$interval])),
      "service", "$1", "pod", $workload))
  - name: container_memory
    metric: memory_usage
    unit: B
    query: >-
      max by (namespace, service) (label_replace(max by (namespace, pod, container, interface) (
      container_memory_working_set_bytes{container!="",container!="POD",pod!="",$matcher}),
      "service", "$1", "pod", $workload))
  - name: container_drops
    metric: network_dropped_rate
    query: >-
      sum by (namespace, service) (label_replace(max by (namespace, pod, container, interface) (
      rate(container_network_receive_packets_dropped_total{pod!="",$matcher}[$interval])
      + rate(container_network_transmit_packets_dropped_total{pod!="",$matcher}[$interval])),
      "service", "$1", "pod", $workload))

  # kube-state-metrics
  - name: pod_restarts
    metric: restarts
    query: >-
      sum by (namespace, service) (label_replace(
      increase(kube_pod_container_status_restarts_total{$matcher}[$interval]),
      "service", "$1", "pod", $workload))
  - name: pod_oom_kills
    metric: oom_kill_failures
    query: >-
      sum by (namespace, service) (label_replace(
      kube_pod_container_status_last_terminated_reason{reason="OOMKilled",$matcher} or
      0 * kube_pod_container_status_restarts_total{$matcher},
      "service", "$1", "pod", $workload))
  - name: pod_start_failures
    metric: container_start_failures
    query: >-
      sum by (namespace, service) (label_replace(
      kube_pod_container_status_waiting_reason{reason!~"ContainerCreating|PodInitializing",$matcher} or
      0 * kube_pod_container_status_restarts_total{$matcher},
      "service", "$1", "pod", $workload))
  - name: deployment_ready
    metric: ready_ratio
    query: >-
      min by (namespace, service) (label_replace(
      kube_deployment_status_replicas_available{$matcher}
      / kube_deployment_spec_replicas{$matcher},
      "service", "$1", "deployment", "(.+)"))
  - name: statefulset_ready
    metric: ready_ratio
    query: >-
      min by (namespace, service) (label_replace(
      kube_statefulset_status_replicas_ready{$matcher}
      / kube_statefulset_replicas{$matcher},
      "service", "$1", "statefulset", "(.+)"))
  - name: node_ready
    metric: node_ready
    query: >-
      min by (node, service) (label_replace(
      kube_node_status_condition{condition="Ready",status="true",$matcher},
      "service", "$1", "node", "(.+)"))

  # Datastores. The name of what an exporter watches comes first, and its _up says what the job is.
  - name: postgres_up
    metric: postgres_up
    query: >-
      min by ($owner) (pg_up{$matcher})
  - name: postgres_connections
    metric: postgres_connections_ratio
    query: >-
      sum by ($owner) (pg_stat_activity_count{$matcher})
      / max by ($owner) (pg_settings_max_connections{$matcher})
  - name: postgres_locks
    metric: postgres_exclusive_locks
    query: >-
      sum by ($owner) (pg_locks_count{mode=~"(access|sharerow)?exclusivelock|sharelock",$matcher})
  - name: postgres_deadlocks
    metric: postgres_deadlocks
    query: >-
      sum by ($owner) (rate(pg_stat_database_deadlocks{$matcher}[$interval]))
  - name: postgres_transactions
    metric: postgres_longest_transaction_duration
    unit: s
    query: >-
      max by ($owner) (pg_stat_activity_max_tx_duration{$matcher})
  - name: postgres_requests
    metric: postgres_request_rate
    query: >-
      sum by ($owner) (rate(pg_stat_database_xact_commit{$matcher}[$interval]))
  - name: mysql_up
    metric: mysql_up
    query: >-
      min by ($owner) (mysql_up{$matcher})
  - name: mysql_connections
    metric: mysql_connections_ratio
    query: >-
      max by ($owner) (mysql_global_status_threads_connected{$matcher})
      / max by ($owner) (mysql_global_variables_max_connections{$matcher})
  - name: mysql_rejected_connections
    metric: mysql_rejected_connections
    query: >-
      sum by ($owner) (rate(mysql_global_status_connection_errors_total{error="max_connections",$matcher}[$interval]))
  - name: mysql_row_locks
    metric: mysql_row_lock_waits
    query: >-
      sum by ($owner) (mysql_global_status_innodb_row_lock_current_waits{$matcher})
  - name: mysql_table_locks
    metric: mysql_table_lock_waits
    query: >-
      sum by ($owner) (rate(mysql_global_status_table_locks_waited{$matcher}[$interval]))
  - name: mysql_running
    metric: mysql_statement_load
    query: >-
      sum by ($owner) (mysql_global_status_threads_running{$matcher})
  - name: mysql_slow_queries
    metric: mysql_slow_query_load
    query: >-
      sum by ($owner) (rate(mysql_global_status_slow_queries{$matcher}[$interval]))
  - name: mysql_requests
    metric: mysql_request_rate
    query: >-
      sum by ($owner) (rate(mysql_global_status_queries{$matcher}[$interval]))
  - name: redis_up
    metric: redis_up
    query: >-
      min by ($owner) (redis_up{$matcher})
  - name: redis_connections
    metric: redis_connections_ratio
    query: >-
      max by ($owner) (redis_connected_clients{$matcher})
      / max by ($owner) (redis_config_maxclients{$matcher})
  - name: redis_rejected_connections
    metric: redis_rejected_connections
    query: >-
      sum by ($owner) (rate(redis_rejected_connections_total{$matcher}[$interval]))
  - name: redis_memory
    metric: redis_memory_ratio
    query: >-
      max by ($owner) (redis_memory_used_bytes{$matcher})
      / (max by ($owner) (redis_memory_max_bytes{$matcher}) > 0)
  - name: redis_evictions
    metric: redis_memory_evictions
    query: >-
      sum by ($owner) (rate(redis_evicted_keys_total{$matcher}[$interval]))
  - name: redis_latency
    metric: redis_latency_mean
    unit: s
    query: >-
      sum by ($owner) (rate(redis_commands_duration_seconds_total{$matcher}[$interval]))
      / sum by ($owner) (rate(redis_commands_total{$matcher}[$interval]))
  - name: memcached_up
    metric: memcached_up
    query: >-
      min by ($owner) (memcached_up{$matcher})
  - name: memcached_connections
    metric: memcached_connections_ratio
    query: >-
      max by ($owner) (memcached_current_connections{$matcher})
      / max by ($owner) (memcached_max_connections{$matcher})
  - name: memcached_evictions
    metric: memcached_memory_evictions
    query: >-
      sum by ($owner) (rate(memcached_items_evicted_total{$matcher}[$interval]))
  - name: mongodb_up
    metric: mongodb_up
    query: >-
      min by ($owner) (mongodb_up{$matcher})
  - name: elasticsearch_up
    metric: elasticsearch_up
    query: >-
      1 - max by ($owner) (elasticsearch_cluster_health_status{color="red",$matcher})

  # Queues. A backlog is a delay, which may be the fault of a consumer.
  - name: rabbitmq_up
    metric: rabbitmq_up
    query: >-
      min by ($owner) (rabbitmq_up{$matcher})
  - name: rabbitmq_backlog
    metric: rabbitmq_message_lag
    query: >-
      sum by ($owner) (rabbitmq_queue_messages_ready{$matcher})
  - name: kafka_backlog
    metric: consumer_lag
    query: >-
      label_replace(sum by (namespace, consumergroup) (kafka_consumergroup_lag{$matcher}),
      "service", "$1", "consumergroup", "(.+)")

  # Proxies. A series with a peer is about the calls to it.
  - name: nginx_up
    metric: nginx_up
    query: >-
      min by ($owner) (nginx_up{$matcher})
  - name: nginx_requests
    metric: nginx_request_rate
    query: >-
      sum by ($owner) (rate(nginx_http_requests_total{$matcher}[$interval]))
  - name: ingress_errors
    metric: nginx_error_ratio
    query: >-
      sum by (job, peer) (label_replace(label_replace(
      rate(nginx_ingress_controller_requests{status=~"5..",$matcher}[$interval]) or
      0 * rate(nginx_ingress_controller_requests{$matcher}[$interval]),
      "peer", "$1", "service", "(.+)"), "peer", "$1", "exported_service", "(.+)"))
      / sum by (job, peer) (label_replace(label_replace(
      rate(nginx_ingress_controller_requests{$matcher}[$interval]),
      "peer", "$1", "service", "(.+)"), "peer", "$1", "exported_service", "(.+)"))
  - name: haproxy_up
    metric: haproxy_up
    query: >-
      min by ($owner) (haproxy_up{$matcher})
  - name: haproxy_requests
    metric: haproxy_request_rate
    query: >-
      sum by ($owner) (rate(haproxy_frontend_http_requests_total{$matcher}[$interval]))
  - name: haproxy_errors
    metric: haproxy_error_ratio
    query: >-
      label_replace(sum by ($owner, proxy, backend) (rate(haproxy_backend_http_responses_total{code="5xx",$matcher}[$interval]))
      / sum by ($owner, proxy, backend) (rate(haproxy_backend_http_responses_total{$matcher}[$interval])),
      "peer", "$1", "proxy", "(.+)")
  - name: haproxy_servers
    metric: haproxy_healthy_servers
    query: >-
      label_replace(min by ($owner, proxy, backend) (haproxy_backend_active_servers{$matcher}),
      "peer", "$1", "proxy", "(.+)")
  - name: envoy_errors
    metric: envoy_error_ratio
    query: >-
      label_replace(sum by ($owner, envoy_cluster_name) (rate(envoy_cluster_upstream_rq_xx{envoy_response_code_class="5",$matcher}[$interval]))
      / sum by ($owner, envoy_cluster_name) (rate(envoy_cluster_upstream_rq_xx{$matcher}[$interval])),
      "peer", "$1", "envoy_cluster_name", "(.+)")

  # Hosts, from the node exporter
  - name: host_cpu
    metric: host_cpu_ratio
    query: >-
      label_replace(label_replace(
      1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle",$matcher}[$interval])),
      "host", "$1", "instance", "([^:]+).*"), "service", "$1", "host", "(.+)")
  - name: host_memory
    metric: host_memory_ratio
    query: >-
      label_replace(label_replace(
      1 - min by (instance) (node_memory_MemAvailable_bytes{$matcher} / node_memory_MemTotal_bytes{$matcher}),
      "host", "$1", "instance", "([^:]+).*"), "service", "$1", "host", "(.+)")
  - name: host_disk
    metric: host_disk_ratio
    query: >-
      label_replace(label_replace(
      1 - min by (instance) (node_filesystem_avail_bytes{fstype!~"tmpfs|overlay|squashfs",$matcher} / node_filesystem_size_bytes{$matcher}),
      "host", "$1", "instance", "([^:]+).*"), "service", "$1", "host", "(.+)")
