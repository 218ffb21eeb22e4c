#!/usr/bin/env bash
# Runs a real HDFS of one NameNode and one DataNode for the tests, on loopback only.
# Needs Debian 12, root and micromamba.
#
#   eval "$(scripts/hdfs.sh start)"    sets FLOW_TEST_HDFS, and FLOW_TEST_HADOOP_HOME, whose bin/hdfs is the client
#   scripts/hdfs.sh stop
#
# Neither Debian nor conda-forge packages Hadoop, but conda-forge's PySpark 2.4 carries Hadoop 2.7's own jars,
# servers included. The servers' web pages are left empty, and their Jersey comes from Debian.
set -euo pipefail

home=${FLOW_HDFS_DIR:-/tmp/flow-hdfs}
address=127.0.0.1:${FLOW_HDFS_PORT:-15440}
java=$home/conda/bin/java

install_programs() {
  if [[ ! -f /usr/share/java/jersey1-servlet.jar ]]; then
    apt-get -qq update
    apt-get -o DPkg::Lock::Timeout=600 install -qq -y --no-install-recommends libjersey1-servlet-java libjersey1-server-java
  fi
  [[ -x $java ]] || micromamba create -q -y -p "$home/conda" --override-channels -c conda-forge --no-deps pyspark=2.4.1 openjdk=8
}

configure() {
  local jar setting
  rm -rf "$home/run"
  mkdir -p "$home"/run/{bin,jars,conf/webapps/{hdfs,datanode,static}}
  cd "$home/run"
  while read -r jar; do
    ln -s "$jar" jars
  done < <(find "$home/conda" -path '*/jars/*.jar' | grep -E '/(hadoop-(annotations|auth|common|hdfs)|commons-|guava|htrace|jackson-(core|mapper)-asl|javax.servlet|jetty|log4j|netty|protobuf|slf4j|xmlenc|avro-1)[^/]*$')
  ln -s /usr/share/java/{jersey1-{core,server,servlet},jsr311-api}.jar jars
  {
    echo '<configuration>'
    for setting in "fs.defaultFS=hdfs://$address" "hadoop.tmp.dir=$home/run/data" dfs.replication=1 \
      dfs.namenode.http-address=127.0.0.1:0 dfs.datanode.{,http.,ipc.}address=127.0.0.1:0 \
      dfs.datanode.hostname=127.0.0.1 dfs.webhdfs.enabled=false; do
      echo "<property><name>${setting%%=*}</name><value>${setting#*=}</value></property>"
    done
    echo '</configuration>'
  } >conf/core-site.xml
  cp conf/core-site.xml conf/hdfs-site.xml
  printf '%s\n' log4j.rootLogger=WARN,out log4j.appender.out{=org.apache.log4j.ConsoleAppender,.target=System.err} \
    log4j.appender.out.layout=org.apache.log4j.SimpleLayout >conf/log4j.properties
  # Hadoop's own bin/hdfs is not among the jars. Like it, this one picks a class and starts Java.
  cat >bin/hdfs <<SCRIPT
#!/bin/sh
case \$1 in
  dfs) class=fs.FsShell ;;
  namenode) class=hdfs.server.namenode.NameNode ;;
  datanode) class=hdfs.server.datanode.DataNode ;;
esac
shift
exec '$java' -Xmx512m -Xverify:none -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.net.preferIPv4Stack=true \\
  -cp '$home/run/conf:$home/run/jars/*' "org.apache.hadoop.\$class" "\$@"
SCRIPT
  chmod +x bin/hdfs
}

stop() {
  local file
  for file in "$home"/run/*.pid; do
    # Process ids are reused, so one is ours only while its command line names our folder.
    if [[ -s $file ]] && grep -qsaF "$home/run/" "/proc/$(<"$file")/cmdline"; then
      kill -KILL "$(<"$file")"
    fi
  done
}

answers() { echo ready | timeout 60 "$home/run/bin/hdfs" dfs -put -f - /ready 2>/dev/null; }

start() {
  local server end
  install_programs
  stop
  configure
  bin/hdfs namenode -format -force >format.log 2>&1
  for server in namenode datanode; do
    setsid bin/hdfs $server </dev/null >$server.log 2>&1 &
    echo $! >$server.pid
  done
  end=$((SECONDS + 120))
  until answers; do
    ((SECONDS < end)) || { tail -n 20 ./*.log; exit 1; }
    sleep 1
  done
}

case ${1:-} in
  start)
    answers || start >&2
    printf 'export FLOW_TEST_HDFS=%q FLOW_TEST_HADOOP_HOME=%q\n' "hdfs://$address" "$home/run"
    ;;
  stop) stop ;;
  *)
    sed -n '2,/^set /s/^# \{0,1\}//p' "$0" >&2
    exit 2
    ;;
esac
