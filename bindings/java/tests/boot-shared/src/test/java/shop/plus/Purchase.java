package shop.plus;

import com.baomidou.mybatisplus.annotation.TableId;
import nivid.spring.NividId;

/** An entity for MyBatis-Plus. */
public class Purchase {
    @TableId
    @NividId(value = "orders", key = "userId")
    private Long id;

    private Long userId;

    Purchase(Long id, Long userId) {
        this.id = id;
        this.userId = userId;
    }

    Long getId() {
        return id;
    }
}
