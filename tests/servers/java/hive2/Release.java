import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore.HMSHandler;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.transport.TTransportFactory;

/** The part of Metastore that is particular to Hive 2. */
final class Release {
  static IHMSHandler handler() throws Exception {
    var settings = new HiveConf();
    return RetryingHMSHandler.getProxy(settings, new HMSHandler("tarn", settings, false), false);
  }

  static TTransportFactory transports() {
    return new TUGIContainingTransport.Factory();
  }
}
