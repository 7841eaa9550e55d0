import org.apache.hadoop.hive.metastore.HMSHandler;
import org.apache.hadoop.hive.metastore.HMSHandlerProxyFactory;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.TUGIContainingTransport;
import org.apache.thrift.transport.TTransportFactory;

/** The part of Metastore that is particular to Hive 4. */
final class Release {
  static IHMSHandler handler() throws Exception {
    var settings = MetastoreConf.newMetastoreConf();
    return HMSHandlerProxyFactory.getProxy(settings, new HMSHandler("tarn", settings), false);
  }

  static TTransportFactory transports() {
    return new TUGIContainingTransport.Factory();
  }
}
