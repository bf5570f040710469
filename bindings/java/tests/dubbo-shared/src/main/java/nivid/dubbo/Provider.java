package nivid.dubbo;

import com.robert.vesta.service.bean.Id;
import com.robert.vesta.service.intf.IdService;
import java.util.Date;

/** The benchmark's peer: a provider that does no work, so all its cost is Dubbo's. */
public final class Provider implements IdService {
  private static final long ID = 1166621096292647935L;

  public static void main(String[] arguments) throws Exception {
    Application.start(arguments[0]);
    System.out.println("The provider is ready");
    Thread.currentThread().join();
  }

  @Override
  public long genId() {
    return ID;
  }

  @Override
  public Id expId(long id) {
    return new Id();
  }

  @Override
  public long makeId(long time, long seq) {
    return ID;
  }

  @Override
  public long makeId(long time, long seq, long machine) {
    return ID;
  }

  @Override
  public long makeId(long genMethod, long time, long seq, long machine) {
    return ID;
  }

  @Override
  public long makeId(long type, long genMethod, long time, long seq, long machine) {
    return ID;
  }

  @Override
  public long makeId(long version, long type, long genMethod, long time, long seq, long machine) {
    return ID;
  }

  @Override
  public Date transTime(long time) {
    return new Date(0);
  }
}
