package metrics_test

import "testing"

func TestExportsOfOtherProducts(t *testing.T) {
	for name, test := range map[string]struct{ in, want string }{
		"InfluxDB 2": {
			"#group,false,false,true,true,false,false,true,true,true\n,result,table,_start,_stop,_time,_value,_field,_measurement,service\n" +
				",,0,@0,@1,@0,1,latency,http,a\n,,1,@0,@1,@0,2,errors,http,a\n,,2,@0,@1,@0,ok,state,http,a\n",
			"http_latency[service:a] 3:0301T1000=1 http_errors[service:a] 4:0301T1000=2",
		},
		"InfluxDB 2, with a table of other columns": {
			",result,table,_time,_value,_field,service\r\n,,0,@0,1,latency,a\r\n\r\n#group,false\r\n,result,table,_time,_value,_field,cpu,host\r\n,,1,@0,2,usage,cpu0,h\r\n",
			"latency[service:a] 2:0301T1000=1 usage[cpu:cpu0 host:h] 6:0301T1000=2",
		},
		"InfluxDB 2, pivoted": {
			",result,table,_time,_measurement,shard,latency\n,_result,0,@0,http,x,1\n,_result,1,@0,http,y,2\n",
			"http_latency[shard:x] 2:0301T1000=1 http_latency[shard:y] 3:0301T1000=2",
		},
		"InfluxDB 1": {
			"name,tags,time,mean\nlatency,\"service=a,zone=x\",1772359200000000000,1\nname,tags,time,mean\nlatency,service=b,1772359200000000000,2\n",
			"latency[service:a stat:mean zone:x] 2:0301T1000=1 latency[service:b stat:mean] 4:0301T1000=2",
		},
		"Datadog": {
			"query,group,time,value\np95:web.duration{env:prod} by {service},service:a,@0,1\np95:web.duration{env:prod} by {service},service:b,@0,2\nTotal,,,3\n",
			"web.duration[env:prod service:a stat:p95] 2:0301T1000=1 web.duration[env:prod service:b stat:p95] 3:0301T1000=2",
		},
		"Datadog, a formula": {
			"query,group,time,value\nsum:web.errors{kube_deployment:a}.as_count() / sum:web.hits{*},*,@0,1\n",
			"web.errors[deployment:a stat:sum with:web.hits] 2:0301T1000=1",
		},
		"Datadog, wide": {"time,avg:system.cpu.user{host:h}\n@0,1\n", "system.cpu.user[host:h stat:avg] 2:0301T1000=1"},
		"CloudWatch's console": {
			"Id,m1,m2\nStatusCode,Complete,Complete\nMessages,,\nFull label,AWS/ECS ServiceName:a CPUUtilization Average,a TargetResponseTime\nLabel,CPU,time\n2026/03/01 10:00:00,1,2\n",
			"CPU_Utilization[service_name:a stat:average] 6:0301T1000=1 a Target_Response_Time[] 6:0301T1000=2",
		},
		"CloudWatch's statistics": {
			"MetricName,Dimensions,Timestamp,Average,Unit\nDuration,FunctionName=a,@0,9,Milliseconds\n",
			"Duration[service_name:a stat:average] 2:0301T1000=0.009s",
		},
		"New Relic": {
			"beginTimeSeconds,endTimeSeconds,facet,appName,average.duration\n1772359200,1772359260,a,a,1\n1772359200,1772359260,b,b,2\n",
			"average.duration[service_name:a] 2:0301T1000=1 average.duration[service_name:b] 3:0301T1000=2",
		},
		"Splunk": {"_time,a,_span\n@0,1,60\n", "a[] 2:0301T1000=1"},
		"Kibana": {"@timestamp per minute,a\n@0,1\n", "a[] 2:0301T1000=1"},
		"Azure": {
			"TimeGenerated [UTC],cloud_RoleName,avg_duration\n@0,a,1\n@0,b,2\n",
			"avg_duration[service_name:a] 2:0301T1000=1 avg_duration[service_name:b] 3:0301T1000=2",
		},
	} {
		if got, recognised := describe(test.in); got != test.want || !recognised {
			t.Errorf("%s\n got %s, recognised %t\nwant %s", name, got, recognised, test.want)
		}
	}
}
